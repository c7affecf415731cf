import { diskFull, isDiskFull } from '../../base/disk.ts';
import { AgentComputerError, ERROR_STATUS, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';

export function errorResponse(error: unknown, logger: Logger, request?: Request): Response {
  const refusal = error instanceof AgentComputerError ? error : logUnexpected(error, logger, request);
  const { code, message, detail, retryAfterS } = refusal;
  const { challenge, ...rest } = detail ?? {};
  const headers = new Headers(refusal.headers);
  if (retryAfterS !== undefined) headers.set('Retry-After', String(Math.ceil(retryAfterS)));
  if (code === 'unauthorized') headers.set('WWW-Authenticate', 'Bearer');
  // x402 clients read the header. The body repeats the challenge for people.
  const body = { ...(challenge ?? {}), error: code, message, ...(Object.keys(rest).length > 0 && { detail: rest }) };
  return Response.json(body, { status: ERROR_STATUS[code], headers });
}

/** When a client hangs up, the request's signal gets a text as its reason, and reading its body fails with the same. */
function isHangUp(error: unknown, signal: AbortSignal | undefined): boolean {
  if (error instanceof Error && error.name === 'AbortError') return true;
  return signal?.aborted === true && [messageOf(error), String(error)].includes(signal.reason);
}

function logUnexpected(err: unknown, logger: Logger, request: Request | undefined): AgentComputerError {
  if (isDiskFull(err)) return diskFull(err);
  if (!isHangUp(err, request?.signal)) logger.error({ err }, 'a request failed');
  return new AgentComputerError(
    'internal',
    "Something went wrong on the server. Try again; the server's log has the cause.",
  );
}
