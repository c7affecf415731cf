import { AgentComputerError } from '../../base/errors.ts';

/** A request with an `Idempotency-Key`. The digest is of its path and body. */
export interface KeyedRequest {
  key: string;
  digest: string;
}

export interface StoredAnswer {
  status: number;
  headers: [string, string][];
  body: string;
}

/** After any other answer, the same request may be tried again. */
export const isWorthKeeping = ({ status }: Response): boolean => status < 500 && status !== 402 && status !== 429;

export async function toStored(response: Response): Promise<StoredAnswer> {
  return { status: response.status, headers: [...response.headers], body: await response.clone().text() };
}

export function replayOf({ status, headers, body }: StoredAnswer): Response {
  return new Response(body || null, { status, headers: [...headers, ['Idempotent-Replayed', 'true']] });
}

export function keyConflict(): AgentComputerError {
  return new AgentComputerError('idempotency_conflict', 'This Idempotency-Key was used for another request.');
}
