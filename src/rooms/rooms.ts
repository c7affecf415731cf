import { getAccount } from '../accounts/accounts.ts';
import { AgentComputerError } from '../base/errors.ts';
import { newId } from '../base/id.ts';
import { ignore } from '../base/waiting.ts';
import type { Member, NewRoom, RoomListing } from '../protocol/room.ts';
import { SILENT_MS } from '../sessions/database-health.ts';
import { shuttingDown } from '../sessions/sessions.ts';
import { removeFiles } from '../sessions/stored-files.ts';
import { admitMember } from './membership.ts';
import { noSuchRoom, OpenRoom, toRoomListing } from './open-room.ts';
import {
  findLiveSessionId,
  findRoom,
  listMembers,
  listRooms,
  type RoomRecord,
  sealSettings,
  unsealSettings,
} from './records.ts';
import { planComputer, type RoomDependencies } from './room-computer.ts';

const MAX_ROOMS = 100;
const UNLOAD_AFTER_MS = 600_000;

interface Entry {
  opening: Promise<OpenRoom>;
  room?: OpenRoom;
  usedAt: number;
}

/** The rooms that are open on this node. A room is opened when it is first asked for, and runs on one node at a time. */
export class Rooms {
  readonly #deps: RoomDependencies;
  readonly #open = new Map<string, Entry>();
  #isClosing = false;

  constructor(deps: RoomDependencies) {
    this.#deps = deps;
  }

  get hasTurns(): boolean {
    return [...this.#open.values()].some(({ room }) => room?.conversation.turns.length);
  }

  async create(accountId: string, { name, members: agentIds, ...settings }: NewRoom): Promise<OpenRoom> {
    const { db, clock, nodeId } = this.#deps;
    await planComputer(this.#deps, settings, await getAccount(db, accountId));
    const members: Member[] = [];
    for (const agentId of agentIds)
      members.push(await admitMember(db, { accountId, settings }, members, { agentId, outside: false }));
    const id = newId('rom');
    const now = new Date(clock.now());
    const sealedSettings = sealSettings(this.#deps, id, settings);
    const leadId = agentIds[0] ?? null;
    await db.transaction().execute(async (transaction) => {
      if ((await listRooms(transaction, accountId)).length >= MAX_ROOMS) {
        throw new AgentComputerError('conflict', `An account has at most ${MAX_ROOMS} rooms: delete one first.`);
      }
      const record = { id, accountId, name, leadId, sealedSettings, nodeId, heartbeatAt: now, createdAt: now };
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
      const sessionId = here ? here.computer.live?.record.id : await findLiveSessionId(db, record.id);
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

  /** Its computers' sessions and receipts remain. */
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

  /** Keeps this node's rooms its own, and takes up the turns that a stopped server left. */
  async upkeep(): Promise<void> {
    const { db, clock, sessions, runtime } = this.#deps;
    for (const [id, { room, usedAt }] of this.#open) {
      if (!room) continue;
      if (sessions.isDraining && !room.computer.live && !room.computer.isStarting) await this.#release(room);
      if (room.isInUse) continue;
      room.computer.forgetSecrets();
      if (clock.now() - usedAt > UNLOAD_AFTER_MS) this.#open.delete(id);
    }
    await this.#beat();
    const withTurns = db.selectFrom('roomTurns').select('roomId');
    for (const record of await db.selectFrom('rooms').selectAll().where('id', 'in', withTurns).execute()) {
      // Refused for a room that another node runs.
      if (runtime.tiers.includes(unsealSettings(this.#deps, record).tier)) await this.open(record.id).catch(ignore);
    }
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    const closeOne = ({ opening }: Entry) => opening.then((room) => this.#release(room), ignore);
    await Promise.all([...this.#open.values()].map(closeOne));
  }

  /** Another node can then take it up at once. */
  async #release(room: OpenRoom): Promise<void> {
    const { db, nodeId } = this.#deps;
    const { id } = room.record;
    await room.close(shuttingDown(), { cause: 'shutdown' });
    this.#open.delete(id);
    const own = db.updateTable('rooms').where((row) => row.and({ id, nodeId }));
    await own.set({ heartbeatAt: new Date(0) }).execute();
  }

  async #beat(): Promise<void> {
    const { db, clock, nodeId } = this.#deps;
    const rooms = [...this.#open.values()].flatMap(({ room }) => room ?? []);
    if (rooms.length === 0) return;
    const ids = rooms.map(({ record }) => record.id);
    const rows = await db
      .updateTable('rooms')
      .set({ heartbeatAt: new Date(clock.now()) })
      .where('id', 'in', ids)
      .returning(['id', 'nodeId'])
      .execute();
    // Another node took this one for dead, and runs these now.
    for (const { id } of rows.filter((row) => row.nodeId !== nodeId)) {
      await this.#open.get(id)?.room?.close(runsElsewhere(), { cause: 'node_lost' });
      this.#open.delete(id);
    }
  }

  #load(id: string): Entry {
    const entry: Entry = { opening: this.#adopt(id), usedAt: 0 };
    this.#open.set(id, entry);
    entry.opening.then(
      (room) => {
        entry.room = room;
        if (!this.#isClosing) room.runner.wake();
      },
      () => this.#open.delete(id),
    );
    return entry;
  }

  async #adopt(id: string): Promise<OpenRoom> {
    const { db, clock, nodeId } = this.#deps;
    const silentSince = new Date(clock.now() - SILENT_MS);
    const record = await db
      .updateTable('rooms')
      .set({ nodeId, heartbeatAt: new Date(clock.now()) })
      .where('id', '=', id)
      .where((row) => row.or([row('nodeId', '=', nodeId), row('heartbeatAt', '<', silentSince)]))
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
  return new AgentComputerError('conflict', message, { retryAfterS: SILENT_MS / 1000 });
}
