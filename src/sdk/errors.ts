import type { ErrorCode } from '../protocol/errors.ts';

/** A refusal by the server, or `unreachable` when there was no answer. */
export class ApiError extends Error {
  override readonly name: string = 'ApiError';
  readonly code: ErrorCode | 'unreachable';
  /** The HTTP status; 0 if there was no answer. */
  readonly status: number;
  readonly detail: Record<string, unknown> | undefined;
  /** In seconds. */
  readonly retryAfter: number | undefined;

  constructor(fields: Pick<ApiError, 'code' | 'status' | 'message'> & Partial<ApiError>) {
    super(fields.message, { cause: fields.cause });
    this.code = fields.code;
    this.status = fields.status;
    this.detail = fields.detail;
    this.retryAfter = fields.retryAfter;
  }
}

export async function errorOf(response: Response): Promise<ApiError> {
  const { status, headers } = response;
  const body = await response.json().catch(() => undefined);
  return new ApiError({
    status,
    code: body?.error ?? 'internal',
    message: body?.message ?? `${response.url} answered ${status}. Is it an Agent Computer server?`,
    detail: body?.detail,
    retryAfter: Number(headers.get('retry-after')) || undefined,
  });
}
