import { diskFull, isDiskFull } from '../../base/disk.ts';
import { AgentComputerError, ERROR_STATUS } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';

export function errorResponse(error: unknown, logger: Logger): Response {
  const { code, message, detail, retryAfterS } =
    error instanceof AgentComputerError ? error : unexpected(error, logger);
  const { challenge, ...rest } = detail ?? {};
  const headers = new Headers();
  if (retryAfterS !== undefined) headers.set('Retry-After', String(Math.ceil(retryAfterS)));
  if (code === 'unauthorized') headers.set('WWW-Authenticate', 'Bearer');
  if (challenge) headers.set('Payment-Required', Buffer.from(JSON.stringify(challenge)).toString('base64'));
  // x402 clients read the header. The body repeats the challenge for people.
  const body = { ...(challenge ?? {}), error: code, message, ...(Object.keys(rest).length > 0 && { detail: rest }) };
  return Response.json(body, { status: ERROR_STATUS[code], headers });
}

function unexpected(err: unknown, logger: Logger): AgentComputerError {
  if (isDiskFull(err)) return diskFull(err);
  const isClientGone = err instanceof Error && err.name === 'AbortError';
  if (!isClientGone) logger.error({ err }, 'a request failed');
  return new AgentComputerError(
    'internal',
    "Something went wrong on the server. Try again; the server's log has the cause.",
  );
}
