import { getAccount } from '../accounts/accounts.ts';
import { AgentComputerError, hasCode } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Notifier } from '../base/notifier.ts';
import type { Documents } from '../documents/documents.ts';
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
import { type HireDependencies, startHire, verifyHire } from '../sessions/hire.ts';
import type { OpenSession } from '../sessions/open-session.ts';
import { planHire } from '../sessions/plan-hire.ts';
import { type HireOverrides, prepareHire } from '../sessions/prepare-hire.ts';
import { createVault } from '../sessions/session-vault.ts';
import { openStoredFiles } from '../sessions/stored-files.ts';
import { announceStops } from './payment-notices.ts';
import type { RoomRecord } from './records.ts';

interface ComputerParts {
  record: RoomRecord;
  settings: RoomSettings;
  changes: Notifier;
  isBusy(): boolean;
  hasBrains(): Promise<boolean>;
  postNotice(text: string): void;
}

function toHireRequest({ maxHandOffs, leaseTtlS, maxHoldS, ...hire }: RoomSettings): HireRequest {
  return parseInput(HireRequest, { ...hire, keepAlive: true });
}

/** Throws for settings with which no computer could be hired. */
export async function requireHirable(deps: Dependencies, settings: RoomSettings, account: Account): Promise<void> {
  await prepareHire(deps, await planHire(deps, toHireRequest(settings), { account, agentId: null }));
}

/** A room's one computer: an ordinary session of its owner's, hired on first need, in the room's folder. */
export class RoomComputer {
  readonly files: SessionFiles;
  readonly limits: LeaseLimits;
  /** Holds the secrets that were added to the computer, and scrubs the conversation too. */
  vault: SecretVault;
  readonly documents: Documents;
  readonly #deps: HireDependencies;
  readonly #parts: ComputerParts;
  #session: OpenSession | undefined;
  #starting: Promise<OpenSession> | undefined;
  #closedBy: AgentComputerError | undefined;

  constructor(deps: HireDependencies, parts: ComputerParts) {
    const { record, settings } = parts;
    this.#deps = deps;
    this.#parts = parts;
    this.files = openStoredFiles(deps, { id: record.id, roomId: null });
    this.limits = { ttlMs: settings.leaseTtlS * 1000, maxHoldMs: settings.maxHoldS * 1000 };
    this.vault = this.#createVault();
    this.documents = deps.runtime.documents;
  }

  get live(): OpenSession | undefined {
    return this.#starting || this.#session?.ending ? undefined : this.#session;
  }

  get isStarting(): boolean {
    return this.#starting !== undefined;
  }

  /** Starts the computer unless it is live. Callers are woken in the order in which they asked, so the queue keeps that order. */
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

  /** Waits for a start that is under way, and returns the live computer if there is one. */
  async waitForStart(): Promise<OpenSession | undefined> {
    await this.#starting?.catch(ignoreError("starting a room's computer"));
    return this.live;
  }

  /** Gives the computer that is running or starting a new cap. A later one takes it from the room's settings. */
  async setCap(maxSpendUsd: string | null): Promise<void> {
    try {
      await (await this.waitForStart())?.setCap(maxSpendUsd);
    } catch (error) {
      if (!hasCode(error, 'session_ended')) throw error;
    }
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
    const { db, sessions } = this.#deps;
    const { record, settings, isBusy, hasBrains, postNotice } = this.#parts;
    if (!isBusy()) this.forgetSecrets();
    const { vault, files } = this;
    // The last computer may still be saving its profile.
    if (this.#session) await sessions.find(this.#session.record.id);
    const account = await getAccount(db, record.accountId);
    await requireNotBanned(db, { account });
    const drivenBy = (await hasBrains()) ? 'model' : 'caller';
    // Naming the operator's model makes the computer's minutes pay for the members' turns.
    const model = settings.model ?? ((drivenBy === 'model' && this.#deps.models.defaultId) || undefined);
    const hire = await verifyHire(this.#deps, toHireRequest({ ...settings, model }), { account, agentId: null });
    // The room's settings were chosen before anyone knew of a secret, so they cannot have asked to record one.
    const overrides: HireOverrides = { roomId: record.id, vault, files, drivenBy, isBusy, recordsSecrets: false };
    const { session } = await startHire(this.#deps, hire, { ...overrides, onPayment: announceStops(postNotice) });
    session.signal.throwIfAborted();
    this.#session = session;
    if (this.#closedBy) throw this.#closedBy;
    await untilLive(session);
    this.#follow(session).catch(() => this.#parts.changes.notifyAll());
    return session;
  }

  /** Tells the room of each change of control, and rejects when the session ends. */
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
