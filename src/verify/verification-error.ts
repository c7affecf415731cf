/** The thing checked is not what it claims to be. The message says which part. */
export class VerificationError extends Error {
  override readonly name = 'VerificationError';
  readonly code = 'verification_failed';
}
