import type { ErrorCode } from '../base/errors.ts';

interface Fields {
  code: ErrorCode | 'unreachable';
  message: string;
  status?: number;
  detail?: Record<string, unknown>;
  retryAfter?: number;
  cause?: unknown;
}

/** The server or this client's cap refused a request, or the code is `unreachable` because no server answered. */
export class ApiError extends Error {
  override readonly name: string = 'ApiError';
  readonly code: Fields['code'];
  /** The HTTP status is 0 if there was no answer. */
  readonly status: number;
  readonly detail: Fields['detail'];
  /** The server asks for a wait of this many seconds. */
  readonly retryAfter: number | undefined;

  constructor({ code, message, status = 0, detail, retryAfter, cause }: Fields) {
    super(message, { cause });
    this.code = code;
    this.status = status;
    this.detail = detail;
    this.retryAfter = retryAfter;
  }
}

/** Says whether the request itself was refused, with a 4xx status other than 429, so that repeating it is useless. */
export function isClientError(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;
}

/** A challenge is the `PaymentRequired` of x402's version 2. */
export interface Challenge {
  x402Version: number;
  accepts: {
    scheme: string;
    network: string;
    asset: string;
    amount: string;
    payTo: string;
    maxTimeoutSeconds: number;
    extra?: Record<string, unknown>;
  }[];
  extensions?: Record<string, unknown>;
}

export class PaymentRequiredError extends ApiError {
  override readonly name = 'PaymentRequiredError';
  readonly challenge: Challenge;
  readonly accepts: Challenge['accepts'];

  constructor(fields: Fields, challenge: Challenge) {
    super(fields);
    this.challenge = challenge;
    this.accepts = challenge.accepts;
  }
}

export async function readApiError(response: Response): Promise<ApiError> {
  const { status, headers } = response;
  const { error: code, message, detail } = (await response.json().catch(() => null)) ?? {};
  if (typeof code !== 'string' || typeof message !== 'string') {
    // This is a proxy's own page, and the server behind it may or may not have had the request.
    return new ApiError({
      code: 'unreachable',
      status,
      message: `${response.url} answered ${status}, and not as an Agent Computer server.`,
    });
  }
  const retryAfter = Number(headers.get('retry-after')) || undefined;
  return new ApiError({ code: code as ErrorCode, message, status, detail, retryAfter });
}

/** Wraps a fetch so that an x402 challenge is thrown. The embed never pays, and is smaller without this. */
export function throwChallenges(send: typeof fetch | undefined): typeof fetch {
  return async (url, init) => {
    const response = await (send ?? fetch)(url, init);
    if (response.status !== 402) return response;
    const {
      error: code,
      message,
      detail,
      ...rest
    } = (await response
      .clone()
      .json()
      .catch(() => null)) ?? {};
    if (!rest.accepts || typeof code !== 'string' || typeof message !== 'string') return response;
    throw new PaymentRequiredError(
      { code: code as ErrorCode, message, status: 402, detail },
      { ...rest, error: message },
    );
  };
}
