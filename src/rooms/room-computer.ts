import { getAccount } from '../accounts/accounts.ts';
import { AgentComputerError } from '../base/errors.ts';
import type { Notifier } from '../base/notifier.ts';
import { ignore } from '../base/waiting.ts';
import type { SessionFiles } from '../files/session-files.ts';
import type { SecretVault } from '../guard/secret-vault.ts';
import { requireNotBanned } from '../moderation/bans.ts';
import type { LeaseLimits } from '../ports/control.ts';
import type { Account } from '../protocol/account.ts';
import type { Ending } from '../protocol/endings.ts';
import { parseInput } from '../protocol/fields.ts';
import { HireRequest } from '../protocol/hire.ts';
import type { RoomSettings } from '../protocol/room.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { planHire } from '../sessions/hire-plan.ts';
import type { Quota } from '../sessions/hirer-limits.ts';
import { type PreparedHire, prepareHire } from '../sessions/job.ts';
import type { OpenSession } from '../sessions/open-session.ts';
import { createVault } from '../sessions/session-vault.ts';
import type { Sessions } from '../sessions/sessions.ts';
import { openStoredFiles } from '../sessions/stored-files.ts';
import type { RoomRecord } from './records.ts';

export interface RoomDependencies extends Dependencies {
  sessions: Sessions;
  /** A room's computer counts among its owner's open sessions. */
  sessionsPerHirer: number;
}

interface ComputerParts {
  record: RoomRecord;
  settings: RoomSettings;
  changes: Notifier;
  isBusy(): boolean;
  hasBrains(): Promise<boolean>;
}

function requestOf({ maxHandOffs, leaseTtlS, maxHoldS, ...hire }: RoomSettings): HireRequest {
  return parseInput(HireRequest, { ...hire, keepAlive: true });
}

/** Refuses settings with which no computer could be hired. */
export async function planComputer(
  deps: Dependencies,
  settings: RoomSettings,
  account: Account,
  vault?: SecretVault,
): Promise<PreparedHire> {
  const hirer = { account, agentId: null, paymentHeader: undefined, resourceUrl: `${deps.issuer}/api/sessions` };
  return prepareHire(deps, await planHire(deps, requestOf(settings), hirer), vault);
}

/** A room's one computer: an ordinary session of its owner's, hired on first need, in the room's folder. */
export class RoomComputer {
  readonly files: SessionFiles;
  readonly limits: LeaseLimits;
  /** Holds the secrets that were added to the computer, and scrubs the conversation too. */
  vault: SecretVault;
  readonly #deps: RoomDependencies;
  readonly #parts: ComputerParts;
  #session: OpenSession | undefined;
  #starting: Promise<OpenSession> | undefined;
  #closedBy: AgentComputerError | undefined;

  constructor(deps: RoomDependencies, parts: ComputerParts) {
    const { record, settings } = parts;
    this.#deps = deps;
    this.#parts = parts;
    this.files = openStoredFiles(deps, { id: record.id, roomId: null });
    this.limits = { ttlMs: settings.leaseTtlS * 1000, maxHoldMs: settings.maxHoldS * 1000 };
    this.vault = this.#createVault();
  }

  get live(): OpenSession | undefined {
    return this.#starting || this.#session?.ending ? undefined : this.#session;
  }

  get isStarting(): boolean {
    return this.#starting !== undefined;
  }

  /** Those who wait for one start are woken in the order in which they asked, so the queue stays first-come. */
  async ensureStarted(): Promise<OpenSession> {
    if (this.#closedBy) throw this.#closedBy;
    const { live } = this;
    if (live) return live;
    this.#starting ??= this.#start().finally(() => {
      this.#starting = undefined;
      this.#parts.changes.notifyAll();
    });
    this.#parts.changes.notifyAll();
    return this.#starting;
  }

  /** The live computer, once a start that is under way is over. It starts none. */
  async waitForStart(): Promise<OpenSession | undefined> {
    await this.#starting?.catch(ignore);
    return this.live;
  }

  /** Call between turns: secrets end with their computer, but a turn that saw them must still be scrubbed. */
  forgetSecrets(): void {
    if (!this.#session?.ending || this.#starting) return;
    this.vault = this.#createVault();
  }

  async close(reason: AgentComputerError, ending: Ending): Promise<void> {
    this.#closedBy = reason;
    this.#session?.end(ending);
    await this.waitForStart();
    if (this.#session) await this.#deps.sessions.end(this.#session.record.id, ending);
  }

  #createVault(): SecretVault {
    const { settings } = this.#parts;
    return createVault(this.#deps.runtime, settings, settings.startUrl ? [settings.startUrl] : []);
  }

  async #start(): Promise<OpenSession> {
    const { db, billing, sessions, sessionsPerHirer } = this.#deps;
    const { record, settings, isBusy, hasBrains } = this.#parts;
    if (!isBusy()) this.forgetSecrets();
    const { vault } = this;
    // The last one may still be saving its profile.
    if (this.#session) await sessions.find(this.#session.record.id);
    const account = await getAccount(db, record.accountId);
    await requireNotBanned(db, { account });
    const job: PreparedHire = {
      ...(await planComputer(this.#deps, settings, account, vault)),
      drivenBy: (await hasBrains()) ? 'model' : 'caller',
      room: { id: record.id, files: this.files, isBusy },
    };
    const quotas: Quota[] = account.role === 'owner' ? [] : [{ who: `account ${account.id}`, most: sessionsPerHirer }];
    await sessions.requireCapacity(job, quotas);
    const hired = await sessions.hire(job, await billing.verify(job.order), quotas);
    const session = sessions.requireOpen(hired.record.id);
    this.#session = session;
    if (this.#closedBy) throw this.#closedBy;
    await untilLive(session);
    this.#follow(session).catch(() => this.#parts.changes.notifyAll());
    return session;
  }

  /** Rejects when the session ends. */
  async #follow(session: OpenSession): Promise<void> {
    const { control } = session.requireLive();
    for (;;) {
      await control.changed(session.signal);
      this.#parts.changes.notifyAll();
    }
  }
}

/** A hire is answered early when its payment's outcome has to be waited for. */
async function untilLive(session: OpenSession): Promise<void> {
  if (session.record.status === 'live') return;
  for await (const _ of session.log.follow(0, session.signal)) if (session.record.startedAt) return;
  throw new AgentComputerError('start_failed', session.ending?.error?.message ?? "The room's computer did not start.");
}
