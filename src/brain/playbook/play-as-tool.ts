import type { Clock } from '../../base/clock.ts';
import { AgentComputerError, hasCode } from '../../base/errors.ts';
import type { Params, PlaybookSource } from '../../protocol/hire.ts';
import type { Parse } from '../parsing/parsers.ts';
import type { Progress, RunContext } from '../run-context.ts';
import { untrusted } from '../strategies/tools/prompt.ts';
import { Player } from './player.ts';

/** Replays a playbook for a model. A step that fails is not repaired, because the model is told where it stopped. */
export async function playAsTool(
  run: RunContext,
  { clock, parse }: { clock: Clock; parse: Parse },
  source: PlaybookSource,
  params?: Params,
): Promise<string> {
  const playbook = await parse('preparePlaybook', { source, params }).catch((error: unknown) => {
    // The model chose the parameters, so it is told, and the run goes on.
    throw hasCode(error, 'invalid_playbook') ? new AgentComputerError('invalid_request', error.message) : error;
  });
  const progress: Progress = { steps: 0, repairs: [], extracted: new Map() };
  const verdict = await new Player(playbook, { clock }).play({ ...run, progress });
  if (verdict?.status !== 'succeeded')
    throw new AgentComputerError('action_failed', verdict?.summary ?? 'The playbook stopped.');
  return verdict.output ? `${verdict.summary} It read:\n${untrusted(JSON.stringify(verdict.output))}` : verdict.summary;
}
