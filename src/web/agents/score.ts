import type { AgentProfile } from '../../protocol/agent.ts';
import { counted } from '../format.ts';

export function describeScore({ count, average }: AgentProfile['feedback']): string {
  return average === null ? 'No score yet' : `${Math.round(average)} of 100, from ${counted(count, 'hire')}`;
}
