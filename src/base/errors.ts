/** Every error code, with the HTTP status that carries it. */
export const ERROR_STATUS = {
  invalid_request: 400,
  invalid_playbook: 400,
  invalid_setting: 400,
  no_model: 400,
  unauthorized: 401,
  payment_required: 402,
  payment_invalid: 402,
  payment_failed: 402,
  insufficient_funds: 402,
  forbidden: 403,
  banned: 403,
  signup_closed: 403,
  egress_denied: 403,
  model_not_allowed: 403,
  per_tx_exceeded: 403,
  daily_exceeded: 403,
  session_cap_exceeded: 403,
  wallet_frozen: 403,
  not_found: 404,
  no_recording: 404,
  conflict: 409,
  control_held: 409,
  stale_fence: 409,
  dialog_open: 409,
  session_ended: 409,
  session_not_live: 409,
  session_not_ended: 409,
  payment_used: 409,
  price_changed: 409,
  idempotency_conflict: 409,
  recording_expired: 410,
  file_expired: 410,
  session_deleted: 410,
  too_large: 413,
  range_not_satisfiable: 416,
  action_failed: 422,
  human_timeout: 422,
  rate_limited: 429,
  too_many_viewers: 429,
  internal: 500,
  start_failed: 502,
  model_failed: 502,
  mail_failed: 502,
  at_capacity: 503,
  chain_unavailable: 503,
  node_unavailable: 503,
  storage_unavailable: 503,
  no_video: 503,
  program_missing: 503,
  data_dir_locked: 503,
  shutting_down: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

interface ErrorExtras {
  detail?: Record<string, unknown>;
  retryAfterS?: number;
  /** Headers for the HTTP response that carries the error. */
  headers?: Record<string, string>;
  cause?: unknown;
}

/** The one error that crosses layers. Its message is for a user, and says what to do. */
export class AgentComputerError extends Error {
  override readonly name = 'AgentComputerError';
  readonly code: ErrorCode;
  readonly detail: Record<string, unknown> | undefined;
  readonly retryAfterS: number | undefined;
  readonly headers: Record<string, string> | undefined;

  constructor(code: ErrorCode, message: string, { detail, retryAfterS, headers, cause }: ErrorExtras = {}) {
    super(message, { cause });
    this.code = code;
    this.detail = detail;
    this.retryAfterS = retryAfterS;
    this.headers = headers;
  }
}

/** The error for one bad field of a request. Its message is `field: problem`. */
export function invalidField(field: string, problem: string): AgentComputerError {
  return new AgentComputerError('invalid_request', `${field}: ${problem}`, { detail: { field } });
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is AgentComputerError {
  return error instanceof AgentComputerError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
