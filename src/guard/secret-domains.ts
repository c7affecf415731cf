import { invalidField } from '../base/errors.ts';
import type { Secrets } from '../protocol/computer-settings.ts';

/** A leading "www." is dropped, because a site that has one usually signs people in on a name beside it. */
function siteOf(url: string): string[] {
  const host = URL.parse(url)?.hostname;
  return host ? [host.replace(/^www\.(?=.+\.)/, '')] : [];
}

/** Limits each secret that names no domains to the sites of `homeUrls`. Throws if that leaves a secret with no site. */
export function withDefaultDomains(secrets: Secrets, homeUrls: string[]): Secrets {
  const sites = [...new Set(homeUrls.flatMap(siteOf))];
  const entries = Object.entries(secrets).map(([name, secret]) => {
    if (secret.domains) return [name, secret];
    if (sites.length > 0) return [name, { ...secret, domains: sites }];
    const problem =
      'nothing says which site this secret is for. Add "domains": ["example.com"] to it, ' +
      'or start on that site. ["*"] lets it be typed anywhere.';
    throw invalidField(`secrets.${name}.domains`, problem);
  });
  return Object.fromEntries(entries);
}
