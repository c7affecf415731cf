import { withDefaultDomains } from '../guard/secret-domains.ts';
import { SecretVault } from '../guard/secret-vault.ts';
import { isOrdinaryText } from '../guard/stand-in-keys.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import type { HireRequest } from '../protocol/hire.ts';
import type { Runtime } from '../runtime/index.ts';

type Terms = Pick<HireRequest, 'tier' | 'secrets' | 'model' | 'proxy'>;

/** A vault that holds secrets which are added mid-run to the same rules as those of the hire. */
export function createVault(runtime: Runtime, { tier, secrets, model, proxy }: Terms, homeUrls: string[]): SecretVault {
  const vault = new (class extends SecretVault {
    override add(added: Secrets): void {
      runtime.requireSupport({ tier, secrets: added });
      super.add(withDefaultDomains(added, homeUrls));
    }
  })();
  if (secrets) vault.add(secrets);
  if (typeof model === 'object' && !isOrdinaryText(model.apiKey)) vault.hide(model.apiKey);
  const proxyPassword = proxy && new URL(proxy).password;
  if (proxyPassword) vault.hide(proxyPassword);
  return vault;
}
