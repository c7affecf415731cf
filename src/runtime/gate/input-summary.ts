import { PERSON_SUMMARY } from '../../protocol/action-definition.ts';
import type { RawInput } from '../../protocol/input.ts';

/** Says which device a person used, and never what they typed or where. Mouse moves and releases are left out. */
export function personSummaryOf({ type }: RawInput): string | null {
  if (type === 'move' || type === 'up') return null;
  return type === 'down' || type === 'wheel' || type === 'touch' ? PERSON_SUMMARY.mouse : PERSON_SUMMARY.keyboard;
}
