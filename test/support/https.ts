import { findCertutil } from '../../src/runtime/sandbox/programs.ts';
import { createAuthority } from './authority.ts';
import { noChromium, openSite } from './pages.ts';
import { skipWithout } from './programs.ts';

export const noHttps = noChromium || skipWithout('certutil', findCertutil());

/** The authority of this test file's sites. */
export const authority = await createAuthority();

/** `openSite` on HTTPS, with any options of a TLS server. `runtimeFor` trusts its authority; a server needs `trustCa`. */
export async function openSecureSite(otherwise?, tls = {}) {
  const site = await openSite(otherwise, { ...(await authority.forSite()), ...tls });
  return { ...site, trustCa: [authority.file] };
}
