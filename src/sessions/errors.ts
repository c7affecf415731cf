import { AgentComputerError, messageOf } from '../base/errors.ts';
import type { SecretVault } from '../guard/secret-vault.ts';
import { type Ending, findReachedCap } from '../protocol/endings.ts';

export function sessionEnded(): AgentComputerError {
  return new AgentComputerError(
    'session_ended',
    'This session has ended. Hire a new one; its receipt and files remain.',
  );
}

export function shuttingDown(): AgentComputerError {
  return new AgentComputerError('shutting_down', 'This server is stopping. Try again when it is back.');
}

export function endingAfterFailedStart(error: unknown): Ending {
  const known = error instanceof AgentComputerError ? error : undefined;
  const failure = { code: known?.code ?? 'start_failed', message: messageOf(error) };
  if (known?.detail?.paymentState === 'pending') return { cause: 'payment_unknown', error: failure };
  if (known?.code === 'chain_unavailable') return { cause: 'network_unavailable', error: failure };
  if (findReachedCap(failure).reachedCap) return { cause: 'budget', error: failure };
  return { cause: known?.code === 'payment_failed' ? 'payment_failed' : 'start_failed', error: failure };
}

/** Builds the error that answers a hire whose session never went live. It holds none of the hire's secrets. */
export function describeFailedStart(
  error: unknown,
  session: { record: { id: string }; hire: { vault: SecretVault }; ending: Ending | undefined },
): AgentComputerError {
  const { record, hire, ending } = session;
  if (ending?.cause === 'shutdown') return shuttingDown();
  const known = error instanceof AgentComputerError && error.code !== 'session_ended' ? error : undefined;
  const message = hire.vault.scrub(ending?.error?.message ?? messageOf(error));
  const detail = { ...hire.vault.scrubDeep(known?.detail), sessionId: record.id };
  return new AgentComputerError(known?.code ?? 'start_failed', message, { detail, headers: known?.headers });
}

export function requireEnded({ endedAt }: { endedAt: Date | null }): void {
  if (endedAt) return;
  throw new AgentComputerError(
    'session_not_ended',
    'This session is still running. Stop it first, and keep its receipt.',
  );
}
