/** Thrown when a receipt, a log or a recording fails a check. The message says which part failed. */
export class VerificationError extends Error {
  override readonly name = 'VerificationError';
  readonly code = 'verification_failed';
}
