import { canonicalHost } from './address-policy.ts';

/** A domain covers itself and its subdomains; `*.example.com` covers the subdomains alone, and `*` every host. */
export function isCoveredBy(host: string, domains: readonly string[]): boolean {
  const name = canonicalHost(host);
  return domains.some((domain) => {
    if (domain === '*') return true;
    const parent = canonicalHost(domain.replace(/^\*?\./, ''));
    return name.endsWith(`.${parent}`) || (name === parent && !domain.startsWith('*.'));
  });
}
