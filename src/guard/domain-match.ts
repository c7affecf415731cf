import { canonicalHost } from './address-policy.ts';

/** A domain covers itself and its subdomains; `*.example.com` covers the subdomains alone. */
export function isCoveredBy(host: string, domains: readonly string[]): boolean {
  const name = canonicalHost(host);
  return domains.some((domain) => {
    const parent = canonicalHost(domain.replace(/^\*?\./, ''));
    return name.endsWith(`.${parent}`) || (name === parent && !domain.startsWith('*.'));
  });
}
