import { getAgent } from '../accounts/agents.ts';
import { findRegistration, listRegisteredOn, type Registration, saveRegistration } from '../accounts/reputation.ts';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import type { Consent, IdentityRegistry } from '../commerce/chains/agent-registry.ts';
import type { Services } from './http/services.ts';
import type { Registry } from './setup/chain-services.ts';

/** The operator pays for each change, and an agent's owner can change its `payTo` at will. */
const MAX_CHANGES_PER_DAY = 10;
/** A replica of the node may not know a token for the first few seconds. */
const ATTEMPTS = 4;
const RETRY_MS = 1500;

type Needs = Pick<Services, 'db' | 'url' | 'clock' | 'logger' | 'cluster' | 'commerce' | 'registry'>;

export interface Published {
  registration: Registration;
  /** What `payTo` must sign, while the registry shows no wallet. */
  toSign?: ReturnType<IdentityRegistry['describeConsent']>;
}

function requireRegistry({ registry }: Needs): Registry & Required<Pick<Registry, 'open'>> {
  if (registry?.open) return { ...registry, open: registry.open };
  const message = 'This server cannot register agents: that needs an EVM network and its operator key.';
  throw new AgentComputerError('conflict', message);
}

/** Returns what the registry should say of an agent. A server with no public address has no file to point to. */
async function describeAgent({ db, url, commerce }: Needs, { chain, hasAddress }: Registry, agentId: string) {
  const { payeeId, payTo } = await getAgent(db, agentId);
  const payee = await commerce.findPayee(chain, { agentId, payeeId, payTo });
  return { payee, uri: hasAddress ? `${url}/api/agents/${agentId}/registration.json` : undefined };
}

/** Makes the registry name the agent's file and its `payTo`, or no wallet while `payTo` has not consented. */
async function update(needs: Needs, known: Registration, given?: Consent): Promise<Registration> {
  const { db, clock } = needs;
  const registry = requireRegistry(needs);
  const { payee, uri = known.uri } = await describeAgent(needs, registry, known.agentId);
  if (uri === known.uri && payee.address === known.payTo && (known.isWalletSet || !given)) return known;
  const today = new Date(clock.now()).toISOString().slice(0, 10);
  const changes = known.changedOn === today ? known.changes : 0;
  if (changes >= MAX_CHANGES_PER_DAY) {
    const message = `An agent's registration changes at most ${MAX_CHANGES_PER_DAY} times a day. The rest follows tomorrow.`;
    throw new AgentComputerError('rate_limited', message, { retryAfterS: 3600 });
  }

  const identity = await registry.open();
  const { tokenId } = known;
  const shown = await identity.read(tokenId);
  let { wallet } = shown;
  if (shown.isOurs) {
    if (given) await identity.checkConsent(tokenId, payee.address, given);
    // If the server stops between here and the last line, what the registry says is not known.
    await saveRegistration(db, { ...known, payTo: null });
    if (uri !== null && uri !== shown.uri) await identity.setUri(tokenId, uri);
    // A replica may be behind our last change, so it is believed only where we know no better.
    if (known.payTo !== null) wallet = known.isWalletSet ? known.payTo : null;
    if (wallet !== payee.address) {
      const consent = payee.openKey ? await identity.signConsent(tokenId, await payee.openKey(), clock.now()) : given;
      if (consent) await identity.setWallet(tokenId, payee.address, consent);
      else if (wallet) await identity.unsetWallet(tokenId);
      wallet = consent ? payee.address : null;
    }
  } else if (given) {
    throw new AgentComputerError('conflict', "The operator's key no longer owns this agent's token.");
  }
  const published = { uri, payTo: payee.address, isWalletSet: wallet === payee.address };
  return saveRegistration(db, { ...known, ...published, changedOn: today, changes: changes + 1 });
}

async function mint(needs: Needs, agentId: string): Promise<Registration> {
  const registry = requireRegistry(needs);
  const { uri } = await describeAgent(needs, registry, agentId);
  if (!uri)
    throw new AgentComputerError('conflict', 'Registering on a public network needs a server with --public-url.');
  const minted = await (await registry.open()).mint(agentId, uri);
  return saveRegistration(needs.db, { agentId, registry: registry.id, ...minted });
}

/** Registers an agent if it is not, and brings its registration up to date. With a consent, it never mints. */
export function publishAgent(needs: Needs, agentId: string, consent?: Consent): Promise<Published> {
  const { db, clock, cluster } = needs;
  const registry = requireRegistry(needs);
  async function publish(attempt: number): Promise<Registration> {
    const known = await findRegistration(db, agentId, registry.id);
    if (!known && consent) throw new AgentComputerError('conflict', 'This agent is not registered yet.');
    return update(needs, known ?? (await mint(needs, agentId)), consent).catch(async (error) => {
      if (attempt === ATTEMPTS || !hasCode(error, 'chain_unavailable')) throw error;
      await clock.sleep(RETRY_MS);
      return publish(attempt + 1);
    });
  }
  return cluster.exclusive(`register ${agentId}`, async () => {
    const registration = await publish(1);
    const { tokenId, payTo, isWalletSet } = registration;
    if (isWalletSet || !payTo) return { registration };
    return { registration, toSign: (await registry.open()).describeConsent(tokenId, payTo, clock.now()) };
  });
}

/** Follows changes of an agent's `payTo` and of the server's address. It asks no node while there are none. */
export async function updateRegistrations(needs: Needs): Promise<void> {
  const { db, cluster, logger } = needs;
  const { id } = requireRegistry(needs);
  for (const { agentId } of await listRegisteredOn(db, id)) {
    try {
      await cluster.exclusive(`register ${agentId}`, async () => {
        const known = await findRegistration(db, agentId, id);
        if (known) await update(needs, known);
      });
    } catch (error) {
      if (!hasCode(error, 'rate_limited'))
        logger.warn({ agentId, error: messageOf(error) }, 'A registration is out of date');
    }
  }
}
