import type { Brain } from '../brain/index.ts';
import type { PreparedPlaybook } from '../brain/playbook/prepare.ts';
import type { SessionFiles } from '../files/session-files.ts';
import { type OpenCertificate, openClientCertificates } from '../guard/client-certificates.ts';
import type { RequestSigner } from '../guard/request-signer.ts';
import type { SecretVault } from '../guard/secret-vault.ts';
import { Memories } from '../library/memories.ts';
import { noSuchProfile, type Profile } from '../library/profiles.ts';
import { noSuchSecret } from '../library/stored-secrets.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import type { EventBody } from '../protocol/event.ts';
import type { Params } from '../protocol/hire.ts';
import type { DrivenBy } from '../protocol/session.ts';
import { openRequestSigner } from '../provenance/request-keys.ts';
import { consentNeeded, mayUsePrivateData } from './agent-consent.ts';
import { type BrainFactory, hasModel, loadBrainFactory } from './brain-host.ts';
import type { Dependencies } from './dependencies.ts';
import { loadPlaybook } from './load-playbook.ts';
import type { HirePlan } from './plan-hire.ts';
import { createVault } from './session-vault.ts';

type Deps = Pick<
  Dependencies,
  | 'clock'
  | 'db'
  | 'egress'
  | 'engines'
  | 'issuer'
  | 'parse'
  | 'profiles'
  | 'runtime'
  | 'sealer'
  | 'stepTimeoutMs'
  | 'storedSecrets'
  | 'tokenLimit'
>;

/** A hire that can be served, before any money or capacity is taken for it. */
export interface PreparedHire extends HirePlan {
  drivenBy: DrivenBy;
  /** Undefined if the hire has neither a task nor a playbook. */
  brain: Brain | undefined;
  createBrain: BrainFactory;
  vault: SecretVault;
  /** The saved login as the session began with it. */
  profile: Profile | undefined;
  clientCertificates: OpenCertificate[] | undefined;
  signer: RequestSigner | undefined;
  /** Whether the recording goes on where a desktop could show a secret. */
  recordsSecrets: boolean;
  /** Stored with the session for its receipt and for lists. */
  roomId?: string;
  /** The id of the run that hires it. Stored with the session, so that the run finds it after a crash. */
  partOf?: string;
  /** A folder to work in, in place of the session's own. */
  files?: SessionFiles;
  /** The session is not idle while this holds. */
  isBusy?(): boolean;
  /** Hears each of the session's payment events. */
  onPayment?(event: EventBody<'payment'>): void;
  /** Why a follow-up is refused, if it is. */
  noInstructions?: string;
}

/** What a feature that hires a session for its own use may decide for it. */
export type HireOverrides = Partial<
  Pick<
    PreparedHire,
    | 'drivenBy'
    | 'vault'
    | 'recordsSecrets'
    | 'roomId'
    | 'partOf'
    | 'files'
    | 'isBusy'
    | 'onPayment'
    | 'brain'
    | 'noInstructions'
  >
> & {
  /** Values for the playbook's parameters that came from outside, and so cannot name a secret. */
  data?: Params | undefined;
};

/** Does the costly checks. Call it only for a hirer who is signed in, or whose payment is verified and not yet taken. */
export async function prepareHire(deps: Deps, plan: HirePlan, overrides: HireOverrides = {}): Promise<PreparedHire> {
  const { request, agent } = plan;
  const { task, playbook: source, params, outputSchema } = request;
  const playbook =
    source === undefined
      ? undefined
      : await loadPlaybook(deps, plan.hirer.agentId ? null : plan.order.accountId, {
          source,
          params,
          data: overrides.data,
        });
  if (outputSchema) await deps.parse('requireUsableSchema', outputSchema);
  if (request.webhook) await deps.egress.check(request.webhook.url);
  const terms = { ...request, secrets: { ...(await loadStoredSecrets(deps, plan, playbook)), ...request.secrets } };
  const vault = overrides.vault ?? createVault(deps.runtime, terms, listHomeUrls(request.startUrl, playbook));
  const memoryOwnerId = await chooseMemoryOwner(deps, plan);
  const createBrain = await loadBrainFactory(
    { ...deps, models: plan.models },
    { agent, request, vault, memoryOwnerId },
  );
  // The operator's model is there for follow-ups. It sees the playbook's pages only if the hire asks for that.
  const repair = request.repair ?? request.model !== undefined;
  return {
    ...plan,
    drivenBy: playbook ? 'playbook' : task ? 'model' : 'caller',
    brain: playbook || task ? createBrain({ task, repair }, playbook) : undefined,
    createBrain,
    vault,
    profile: await loadProfile(deps, plan),
    clientCertificates: request.clientCertificates && (await openClientCertificates(request.clientCertificates)),
    signer: request.signRequests ? await openRequestSigner(deps, agent.id) : undefined,
    recordsSecrets: request.record === true,
    ...overrides,
  };
}

/**
 * The addresses whose sites a secret belongs to by default. A parameter may be a stranger's text, so a host that one
 * chose counts only where the playbook begins, and only if the hire names no other.
 */
function listHomeUrls(startUrl: string | undefined, playbook: PreparedPlaybook | undefined): string[] {
  const own = [...(startUrl ? [startUrl] : []), ...(playbook?.ownUrls ?? [])];
  return own.length === 0 && playbook?.firstUrl ? [playbook.firstUrl] : own;
}

async function chooseMemoryOwner({ db, sealer }: Deps, plan: HirePlan): Promise<string | null> {
  const { request, hirer, agent, order, models } = plan;
  // An agent that hires does not get what is remembered of its owner.
  const accountId = hirer.agentId ? null : order.accountId;
  if (accountId && hasModel(models, request) && !mayUsePrivateData(agent, accountId, request)) {
    const memories = await new Memories(db, sealer, { agentId: agent.id, accountId }).list();
    if (memories.length > 0) throw consentNeeded(agent, 'memories');
  }
  return accountId;
}

/** A playbook names a secret by using it. A task does not, since its text may be a stranger's. */
async function loadStoredSecrets(
  { storedSecrets }: Deps,
  plan: HirePlan,
  playbook: PreparedPlaybook | undefined,
): Promise<Secrets> {
  const { request, hirer, agent, order } = plan;
  if (!order.accountId || hirer.agentId) return {};
  const { storedSecrets: named = [], secrets: given = {} } = request;
  const used = playbook?.secrets.filter((name) => !Object.hasOwn(given, name)) ?? [];
  const found = await storedSecrets.find(order.accountId, [...new Set([...named, ...used])]);
  const missing = named.find((name) => !Object.hasOwn(found, name));
  if (missing) throw noSuchSecret(missing);
  if (Object.keys(found).length > 0 && !mayUsePrivateData(agent, order.accountId, request))
    throw consentNeeded(agent, 'secrets');
  return found;
}

async function loadProfile({ profiles }: Deps, { request, order }: HirePlan): Promise<Profile | undefined> {
  const { profile, saveProfile, guidedLogin } = request;
  if (!profile || !order.accountId) return undefined;
  const found = await profiles.find(order.accountId, profile);
  if (found) return found;
  if (!saveProfile && !guidedLogin) throw noSuchProfile(profile);
  await profiles.requireBelowLimit(order.accountId, profile);
  return undefined;
}
