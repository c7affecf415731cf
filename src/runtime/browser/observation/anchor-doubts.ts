import type { TargetMatches } from '../../../ports/inspection.ts';
import { type Target, targetInWords } from '../../../protocol/action.ts';
import type { Anchor } from '../../../protocol/trace.ts';
import { isSameWording } from './anchor-matching.ts';

/** Says why the `count` elements that match cannot be trusted to include the recorded one, if they cannot. */
export function findDoubt(
  target: Target,
  anchor: Anchor,
  count: number,
  readAround: () => string[],
): TargetMatches | undefined {
  const { of = 1, around } = anchor;
  const what = targetInWords(target);
  if (count === 0) return undefined;
  if (count !== of || (target.nth ?? 0) >= count) {
    const problem = `${count} elements match ${what}, where ${of} did when it was recorded`;
    return { count: 0, problem, isInDoubt: true, hasMore: count > of };
  }
  if (!around) return undefined;
  const now = readAround();
  if (now.length === around.length && around.every((kept, index) => isSameWording(kept, now[index] ?? '')))
    return undefined;
  const problem = `only its position tells ${what} from its equals, and what surrounds it has changed`;
  return { count: 0, problem, isInDoubt: true };
}
