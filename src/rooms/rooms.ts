import { getAccount } from '../accounts/accounts.ts';
import { noSuchRoom } from '../accounts/permissions.ts';
import { AgentComputerError } from '../base/errors.ts';
import { newId } from '../base/id.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { Mutex } from '../base/mutex.ts';
import type { Member, NewRoom, RoomListing } from '../protocol/room.ts';
import { shuttingDown } from '../sessions/errors.ts';
import type { HireDependencies } from '../sessions/hire.ts';
import { findOpenRecord } from '../sessions/records.ts';
import { removeFiles } from '../sessions/stored-files.ts';
import { DEAD_AFTER_MS } from '../store/heartbeat.ts';
import { admitMember } from './membership.ts';
import { OpenRoom, toRoomListing } from './open-room.ts';
import { findRoom, listMembers, listRooms, type RoomRecord, sealSettings, unsealSettings } from './records.ts';
import { requireHirable } from './room-computer.ts';

const MAX_ROOMS = 100;
const UNLOAD_AFTER_MS = 600_000;

interface Entry {
  opening: Promise<OpenRoom>;
  room?: OpenRoom;
  usedAt: number;
}

/** The rooms that are open on this node. A room is opened when it is first asked for, and runs on one node at a time. */
export class Rooms {
  readonly #deps: HireDependencies;
  readonly #open = new Map<string, Entry>();
  /** Rooms are taken and given up one at a time, so that a room is not given up just as it is opened. */
  readonly #ownership = new Mutex();
  /** Whether the database may name this node for a room that is not open here, as it does after a restart. */
  #ownsClosedRooms = true;
  #isClosing = false;

  constructor(deps: HireDependencies) {
    this.#deps = deps;
  }

  get hasTurns(): boolean {
    return [...this.#open.values()].some(({ room }) => room?.conversation.turns.length);
  }

  async create(accountId: string, { name, members: agentIds, ...settings }: NewRoom): Promise<OpenRoom> {
    const { db, clock, nodeId } = this.#deps;
    await requireHirable(this.#deps, settings, await getAccount(db, accountId));
    const members: Member[] = [];
    for (const agentId of agentIds)
      members.push(await admitMember(db, { accountId, settings }, members, { agentId, outside: false }));
    const id = newId('rom');
    const sealedSettings = sealSettings(this.#deps, id, settings);
    const leadId = agentIds[0] ?? null;
    await db.transaction().execute(async (transaction) => {
      if ((await listRooms(transaction, accountId)).length >= MAX_ROOMS) {
        throw new AgentComputerError('conflict', `An account has at most ${MAX_ROOMS} rooms: delete one first.`);
      }
      const record = { id, accountId, name, leadId, sealedSettings, nodeId, createdAt: new Date(clock.now()) };
      await transaction.insertInto('rooms').values(record).execute();
      const rows = agentIds.map((agentId) => ({ roomId: id, agentId, outside: false }));
      if (rows.length > 0) await transaction.insertInto('roomMembers').values(rows).execute();
    });
    return this.open(id);
  }

  async list(accountId: string): Promise<RoomListing[]> {
    const { db } = this.#deps;
    const listed = async (record: RoomRecord): Promise<RoomListing> => {
      const here = this.#open.get(record.id)?.room;
      const sessionId = here
        ? here.computer.live?.record.id
        : (await findOpenRecord(db, { roomId: record.id, status: 'live' }))?.id;
      return toRoomListing(record, unsealSettings(this.#deps, record), await listMembers(db, record.id), sessionId);
    };
    return Promise.all((await listRooms(db, accountId)).map(listed));
  }

  async find(id: string): Promise<RoomRecord | undefined> {
    return this.#open.get(id)?.room?.record ?? findRoom(this.#deps.db, id);
  }

  async open(id: string): Promise<OpenRoom> {
    if (this.#isClosing || (this.#deps.sessions.isDraining && !this.#open.has(id))) throw shuttingDown();
    const entry = this.#open.get(id) ?? this.#load(id);
    entry.usedAt = this.#deps.clock.now();
    const room = await entry.opening;
    room.signal.throwIfAborted();
    return room;
  }

  /** Deletes a room. The sessions of its computers remain, with their receipts. */
  async delete(room: OpenRoom): Promise<void> {
    const { db, credentials } = this.#deps;
    const { id } = room.record;
    try {
      await room.close(noSuchRoom(), { cause: 'stopped' });
      await credentials.revokeMembers(id);
      await db.deleteFrom('rooms').where('id', '=', id).execute();
    } finally {
      this.#open.delete(id);
    }
    await removeFiles(this.#deps, id);
  }

  /** Closes the rooms that are unused or were taken over, and takes up the turns that a stopped server left. */
  async upkeep(): Promise<void> {
    const { db, clock, sessions, runtime, heartbeat } = this.#deps;
    for (const [id, { room, usedAt }] of this.#open) {
      if (!room) continue;
      if (sessions.isDraining && !room.computer.live && !room.computer.isStarting) await this.#shutDown(room);
      if (room.isInUse) continue;
      room.computer.forgetSecrets();
      if (clock.now() - usedAt > UNLOAD_AFTER_MS) this.#unload(id);
    }
    await this.#releaseClosedRooms();
    await this.#closeLostRooms();
    const withTurns = db.selectFrom('rooms').selectAll().where('id', 'in', db.selectFrom('roomTurns').select('roomId'));
    for (const record of await withTurns.where(heartbeat.isOwnOrAbandoned()).execute()) {
      const { tier, windowed } = unsealSettings(this.#deps, record);
      if (!runtime.tiers.includes(tier) || (windowed && tier === 'browser' && !runtime.windowed.available)) continue;
      await this.open(record.id).catch(ignoreError('taking up a room'));
    }
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    const closeOne = ({ opening }: Entry) =>
      opening.then((room) => this.#shutDown(room), ignoreError('opening a room'));
    await Promise.all([...this.#open.values()].map(closeOne));
    await this.#releaseClosedRooms();
  }

  async #shutDown(room: OpenRoom): Promise<void> {
    await room.close(shuttingDown(), { cause: 'shutdown' });
    this.#unload(room.record.id);
  }

  #unload(id: string): void {
    this.#open.delete(id);
    this.#ownsClosedRooms = true;
  }

  /** Gives up the rooms that are not open here, so that any node can take them at once. */
  #releaseClosedRooms(): Promise<void> {
    const { db, nodeId } = this.#deps;
    return this.#ownership.run(async () => {
      if (!this.#ownsClosedRooms) return;
      const own = db.updateTable('rooms').set({ nodeId: null }).where('nodeId', '=', nodeId);
      await own.where('id', 'not in', ['', ...this.#open.keys()]).execute();
      this.#ownsClosedRooms = false;
    });
  }

  /** Closes the rooms that another node runs now, because it took this one for dead. */
  async #closeLostRooms(): Promise<void> {
    const { db, nodeId } = this.#deps;
    const ids = [...this.#open.values()].flatMap(({ room }) => room?.record.id ?? []);
    if (ids.length === 0) return;
    const lost = db.selectFrom('rooms').select('id').where('id', 'in', ids).where('nodeId', 'is distinct from', nodeId);
    for (const { id } of await lost.execute()) {
      await this.#open.get(id)?.room?.close(runsElsewhere(), { cause: 'node_lost' });
      this.#open.delete(id);
    }
  }

  #load(id: string): Entry {
    const entry: Entry = { opening: this.#ownership.run(() => this.#adopt(id)), usedAt: 0 };
    this.#open.set(id, entry);
    entry.opening.then(
      (room) => {
        entry.room = room;
        if (!this.#isClosing) room.runner.wake();
      },
      () => this.#unload(id),
    );
    return entry;
  }

  async #adopt(id: string): Promise<OpenRoom> {
    const { db, nodeId, heartbeat } = this.#deps;
    const record = await db
      .updateTable('rooms')
      .set({ nodeId })
      .where('id', '=', id)
      .where(heartbeat.isOwnOrAbandoned())
      .returningAll()
      .executeTakeFirst();
    if (!record) throw (await findRoom(db, id)) ? runsElsewhere() : noSuchRoom();
    const room = new OpenRoom(this.#deps, record);
    await room.conversation.load();
    return room;
  }
}

function runsElsewhere(): AgentComputerError {
  const message = 'Another server runs this room. Ask that one; if it has stopped, try again shortly.';
  return new AgentComputerError('conflict', message, { retryAfterS: DEAD_AFTER_MS / 1000 });
}
