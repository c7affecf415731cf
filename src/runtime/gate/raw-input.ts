import type { RawInputChannel } from '../../ports/control.ts';
import { PERSON_SUMMARY } from '../../protocol/action-definition.ts';
import { parseInput } from '../../protocol/fields.ts';
import { RawInput } from '../../protocol/input.ts';
import type { DriverParts } from './drivers.ts';
import type { Grant } from './gate.ts';

/** Opens a channel for a person's mouse and keyboard. Raw input does not wait behind that person's slow actions. */
export function openRawInput(grant: Grant, { gate, surface, log, vault, handover }: DriverParts): RawInputChannel {
  const { actor, fence, signal } = grant;
  const mayInput = async (): Promise<void> => {
    await handover();
    await gate.unpaused(signal);
    gate.renew(actor, fence);
  };
  return {
    lost: signal,
    async send(given) {
      const input = parseInput(RawInput, given);
      await surface.direct.send(input, mayInput);
      log.recordPersonInput(actor, personSummaryOf(input));
    },
    async copy(cut) {
      const text = await surface.direct.copy(cut, mayInput);
      signal.throwIfAborted();
      return vault.scrub(text);
    },
    async *views() {
      for await (const view of surface.direct.views(signal)) {
        if (signal.aborted) return;
        yield vault.scrubDeep(view);
      }
    },
  };
}

/** Says which device a person used, and never what they typed or where. Mouse moves and releases are left out. */
function personSummaryOf({ type }: RawInput): string | null {
  if (type === 'move' || type === 'up') return null;
  return type === 'down' || type === 'wheel' || type === 'touch' ? PERSON_SUMMARY.mouse : PERSON_SUMMARY.keyboard;
}
