import { getAccount } from '../accounts/accounts.ts';
import { ConnectionLimit } from '../base/connection-limit.ts';
import type { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { Mutex } from '../base/mutex.ts';
import { Notifier } from '../base/notifier.ts';
import type { Ending } from '../protocol/endings.ts';
import type {
  Member,
  NewMember,
  NewMessage,
  Room,
  RoomChanges,
  RoomListing,
  RoomMessage,
  RoomSettings,
} from '../protocol/room.ts';
import type { HireDependencies } from '../sessions/hire.ts';
import { Conversation } from './conversation.ts';
import { Leases } from './leases.ts';
import { admitMember, requireMember } from './membership.ts';
import { hasMention, mentionsIn } from './mentions.ts';
import { listMembers, type RoomRecord, sealSettings, unsealSettings } from './records.ts';
import { RoomComputer } from './room-computer.ts';
import { TurnRunner } from './turn-runner.ts';

const MAX_STREAMS = 200;

/** A room that this node runs: its members, conversation, turns and computer. */
export class OpenRoom {
  readonly record: RoomRecord;
  readonly settings: RoomSettings;
  /** Notifies whenever `view()` may have changed. */
  readonly changes = new Notifier();
  readonly conversation: Conversation;
  readonly computer: RoomComputer;
  readonly leases: Leases;
  readonly runner: TurnRunner;
  readonly streams = new ConnectionLimit(MAX_STREAMS, `A room takes ${MAX_STREAMS} streams at once.`);
  readonly #deps: HireDependencies;
  readonly #closing = new AbortController();
  /** Edits run one at a time, so that no message starts a turn for a member who is leaving. */
  readonly #edits = new Mutex();

  constructor(deps: HireDependencies, record: RoomRecord) {
    this.#deps = deps;
    this.record = record;
    this.settings = unsealSettings(deps, record);
    this.conversation = new Conversation(deps, record.id, this.changes);
    this.computer = new RoomComputer(deps, {
      record,
      settings: this.settings,
      changes: this.changes,
      isBusy: () => this.conversation.turns.length > 0,
      hasBrains: async () => (await this.members()).some(({ outside }) => !outside),
      postNotice: (text) => this.#postNotice(text),
    });
    this.leases = new Leases(this.computer, deps.credentials, this.changes);
    this.runner = new TurnRunner(deps, this);
  }

  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  get isInUse(): boolean {
    const { live, isStarting } = this.computer;
    return this.conversation.turns.length > 0 || live !== undefined || isStarting || this.streams.count() > 0;
  }

  /** Whether the operator lets its owner use the server while no computer is paid for. */
  async isTrusted(): Promise<boolean> {
    return (await getAccount(this.#deps.db, this.record.accountId)).approved;
  }

  members(): Promise<Member[]> {
    return listMembers(this.#deps.db, this.record.id);
  }

  async view(): Promise<Room> {
    const members = await this.members();
    const { live, isStarting } = this.computer;
    const { idleTimeoutS, maxDurationS, maxHandOffs, leaseTtlS, maxHoldS } = this.settings;
    const control = live?.computer?.control;
    return {
      ...toRoomListing(this.record, this.settings, members, live?.record.id),
      isStarting,
      control: control?.state() ?? { holder: null, waiting: [] },
      needsHuman: control?.needsHuman() ?? null,
      turns: this.conversation.turns.map((turn) => ({ ...turn })),
      lastSeq: this.conversation.lastSeq,
      maxSpendUsd: this.settings.maxSpendUsd ?? null,
      maxPriceUsd: this.settings.maxPriceUsd ?? null,
      limits: { idleTimeoutS, maxDurationS, maxHandOffs, leaseTtlS, maxHoldS },
    };
  }

  /** Posts a message to the members in `to`, or else to those that it mentions, or else to the lead. */
  send(from: NonNullable<RoomMessage['from']>, { text, to }: NewMessage): Promise<RoomMessage> {
    return this.#change(async (members) => {
      const named = to?.map((id) => requireMember(members, id, 'to')) ?? mentionsIn(text, members);
      const lead = members.filter(({ agentId }) => agentId === this.record.leadId);
      const addressed = [...new Set(to || named.length > 0 ? named : lead)].filter(
        ({ agentId }) => agentId !== from.id,
      );
      const takers = addressed.filter(({ outside }) => !outside).map(({ agentId }) => agentId);
      // This throws `no_model` to the sender, who can do something about it.
      if (takers.length > 0) this.#deps.models.choose(this.settings.model);
      const draft = { from, to: addressed.map(({ agentId }) => agentId), text: this.computer.vault.scrub(text) };
      const message = await this.conversation.post(draft, takers);
      const isAstray = !to && named.length === 0 && hasMention(text);
      if (isAstray && addressed[0]) await this.#noteUnknownName(addressed[0]);
      this.runner.wake();
      return message;
    });
  }

  add(newcomer: NewMember): Promise<Member> {
    const { db } = this.#deps;
    return this.#change(async (members) => {
      const member = await admitMember(
        db,
        { accountId: this.record.accountId, settings: this.settings },
        members,
        newcomer,
      );
      const { agentId, outside } = member;
      await db.insertInto('roomMembers').values({ roomId: this.record.id, agentId, outside }).execute();
      if (!this.record.leadId) await this.#save({ leadId: agentId });
      return member;
    });
  }

  /** Removes a member, whose turns, leases and tokens end. The computer runs on. */
  remove(agentId: string): Promise<void> {
    const { db, credentials } = this.#deps;
    const roomId = this.record.id;
    return this.#change(async (members) => {
      const leaver = requireMember(members, agentId, 'agentId');
      await db
        .deleteFrom('roomMembers')
        .where((row) => row.and({ roomId, agentId }))
        .execute();
      await credentials.revokeMembers(roomId, agentId);
      const heir = members.find((member) => member !== leaver);
      if (this.record.leadId === agentId) await this.#save({ leadId: heir?.agentId ?? null });
      const turns = this.conversation.turns.filter((turn) => turn.agentId === agentId);
      await Promise.all(turns.map((turn) => this.runner.cancel(turn)));
    });
  }

  update({ name = this.record.name, leadId, ...spending }: RoomChanges): Promise<void> {
    return this.#change(async (members) => {
      if (leadId) requireMember(members, leadId, 'leadId');
      const limits = Object.fromEntries(Object.entries(spending).map(([field, usd]) => [field, usd ?? undefined]));
      const sealedSettings = sealSettings(this.#deps, this.record.id, { ...this.settings, ...limits });
      await this.#save({ name, sealedSettings, ...(leadId && { leadId }) });
      Object.assign(this.settings, limits);
      if (spending.maxSpendUsd !== undefined) await this.computer.setCap(spending.maxSpendUsd);
    });
  }

  async close(reason: AgentComputerError, ending: Ending): Promise<void> {
    this.#closing.abort(reason);
    await Promise.all([this.runner.close(), this.computer.close(reason, ending), this.#edits.run(async () => {})]);
  }

  #change<T>(work: (members: Member[]) => Promise<T>): Promise<T> {
    return this.#edits.run(async () => {
      this.signal.throwIfAborted();
      return work(await this.members()).finally(() => this.changes.notifyAll());
    });
  }

  #noteUnknownName(lead: Member): Promise<void> {
    return this.#postNotice(
      `No member has the name that was mentioned, so the message went to the lead, ${lead.name}.`,
    );
  }

  /** A room with no space for a notice must not fail whatever led to it. */
  async #postNotice(text: string): Promise<void> {
    await this.conversation.post({ from: null, to: [], text }, []).catch(ignoreError('posting a notice'));
  }

  async #save(changes: Partial<Pick<RoomRecord, 'name' | 'leadId' | 'sealedSettings'>>): Promise<void> {
    await this.#deps.db.updateTable('rooms').set(changes).where('id', '=', this.record.id).execute();
    Object.assign(this.record, changes);
  }
}

export function toRoomListing(
  { id, name, leadId, createdAt }: RoomRecord,
  { tier }: RoomSettings,
  members: Member[],
  sessionId: string | undefined,
): RoomListing {
  return { id, name, tier, leadId, members, sessionId: sessionId ?? null, createdAt: createdAt.toISOString() };
}
