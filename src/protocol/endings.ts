import { ReachedCap } from './money.ts';
import type { EndReason, Session } from './session.ts';

interface Consequences {
  reason: EndReason;
  status: Session['status'];
  /** Whether the last minute goes back as credit. It does only for causes that a hirer cannot bring about. */
  refunds: boolean;
}

/** Every way in which a session ends. Nothing else decides a status or a refund. */
export const END_CAUSES = {
  finished: { reason: 'finished', status: 'completed', refunds: false },
  stopped: { reason: 'stopped', status: 'completed', refunds: false },
  budget: { reason: 'budget', status: 'completed', refunds: false },
  idle: { reason: 'idle', status: 'completed', refunds: false },
  human_timeout: { reason: 'human_timeout', status: 'completed', refunds: false },
  shutdown: { reason: 'shutdown', status: 'completed', refunds: true },
  max_duration: { reason: 'max_duration', status: 'killed', refunds: false },
  resource_limit: { reason: 'resource_limit', status: 'killed', refunds: false },
  operator: { reason: 'operator', status: 'killed', refunds: false },
  payment_unknown: { reason: 'payment_unknown', status: 'failed', refunds: false },
  payment_failed: { reason: 'payment_failed', status: 'failed', refunds: false },
  network_unavailable: { reason: 'network_unavailable', status: 'failed', refunds: false },
  start_failed: { reason: 'start_failed', status: 'failed', refunds: false },
  brain_failed: { reason: 'brain_failed', status: 'failed', refunds: false },
  /** The operator's model failed, and the hirer had no other use of the computer. */
  operator_model_failed: { reason: 'brain_failed', status: 'failed', refunds: true },
  computer_lost: { reason: 'computer_lost', status: 'failed', refunds: true },
  /** Whoever used the computer could have caused its loss, as by killing a desktop's agent. */
  computer_broken: { reason: 'computer_lost', status: 'failed', refunds: false },
  node_lost: { reason: 'node_lost', status: 'failed', refunds: true },
} as const satisfies Record<string, Consequences>;

export type EndCause = keyof typeof END_CAUSES;

export interface Ending {
  cause: EndCause;
  error?: Session['error'];
  /** Makes the outcome `failed` although the last result succeeded, for a session that did several jobs. */
  hasFailedWork?: boolean;
}

/** Names the cap that an ending's error reports, as a field that is left out if there is none. */
export function findReachedCap(error: Session['error'] | undefined): Pick<Session, 'reachedCap'> {
  const { data } = ReachedCap.safeParse(error?.code);
  return data ? { reachedCap: data } : {};
}
