import { anySignal } from '../../base/waiting.ts';
import type { Lease } from '../../ports/control.ts';
import type { Driver } from '../../ports/driver.ts';
import type { GateAccess } from './access.ts';
import { type Gate, type GateRequest, type Grant, lostControl } from './gate.ts';

/** Puts a turn in the gate's queue. Returns the access that its driver uses, and the methods that manage the lease. */
export function queueForLease(
  gate: Gate,
  request: GateRequest,
): { access: GateAccess; leaseMethods: Omit<Lease, keyof Driver> } {
  const ended = new AbortController();
  const hasEnded = (): boolean => gate.getPlace(request).state === 'ended';
  /** The grant under which the holder last observed the screen, or its first grant if it has not observed yet. */
  let seen: Grant | undefined;
  gate.join(request);
  gate.changes.until(hasEnded, Number.POSITIVE_INFINITY).then(() => ended.abort(lostControl()));

  async function granted(signal?: AbortSignal): Promise<Grant> {
    const grant = await gate.granted(request, signal);
    seen ??= grant;
    return grant;
  }

  async function whileReadable<T>(wait: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const grant = await granted(wait);
    try {
      const result = await gate.keepAlive(request, () => work(anySignal(wait, grant.signal)));
      grant.signal.throwIfAborted();
      return result;
    } catch (error) {
      if (!grant.signal.aborted) throw error;
      return whileReadable(wait, work);
    }
  }

  const access: GateAccess = {
    actor: request.actor,
    async withGrant(_wait, work) {
      const grant = gate.findGrant(request);
      if (!grant) throw gate.refusal();
      seen ??= grant;
      // Another holder has had control since the last observation, so this action may no longer make sense.
      if (grant !== seen) throw lostControl();
      return gate.keepAlive(request, () => work(grant));
    },
    whileReadable,
    keepAlive: (work) => gate.keepAlive(request, work),
    onObserved() {
      seen = gate.findGrant(request) ?? seen;
    },
  };
  const leaseMethods = {
    ended: ended.signal,
    place: () => gate.getPlace(request),
    granted: async (signal?: AbortSignal) => (await granted(signal)).fence,
    renew(): boolean {
      gate.touch(request);
      return !hasEnded();
    },
    release(): void {
      gate.leave(request);
      ended.abort(lostControl());
    },
  };
  return { access, leaseMethods };
}
