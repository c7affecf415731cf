/**
 * Whether a suite that needs a program should be skipped. On a user's machine it is, with the reason; in CI a missing
 * program is a failure.
 */
export function skipWithout(program: string, found: unknown): boolean {
  if (found) return false;
  if (process.env.CI) throw new Error(`${program} is missing, and CI must run every suite.`);
  console.warn(`Skipping the suites that need ${program}: it is not installed, and could not be.`);
  return true;
}
