import { invalidField } from '../base/errors.ts';
import type { Secrets } from '../protocol/computer-settings.ts';

export function requireDomains(secrets: Secrets): Secrets {
  const unbound = Object.keys(secrets).find((name) => !secrets[name]?.domains);
  if (!unbound) return secrets;
  throw invalidField(
    `secrets.${unbound}.domains`,
    'name the sites where it may be typed. Otherwise a model would choose them.',
  );
}
