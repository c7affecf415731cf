import type { Selectable } from 'kysely';
import type { Member, RoomSettings } from '../protocol/room.ts';
import { SILENT_MS } from '../sessions/database-health.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import type { Database, Tables } from '../store/database.ts';

export type RoomRecord = Selectable<Tables['rooms']>;

const purposeOf = (id: string): string => `room:${id}`;

export function sealSettings({ sealer }: Dependencies, id: string, settings: RoomSettings): string {
  return sealer.seal(purposeOf(id), JSON.stringify(settings));
}

export function unsealSettings({ sealer }: Dependencies, { id, sealedSettings }: RoomRecord): RoomSettings {
  return JSON.parse(sealer.open(purposeOf(id), sealedSettings));
}

export function findRoom(db: Database, id: string): Promise<RoomRecord | undefined> {
  return db.selectFrom('rooms').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Newest first. */
export function listRooms(db: Database, accountId: string): Promise<RoomRecord[]> {
  return db.selectFrom('rooms').selectAll().where('accountId', '=', accountId).orderBy('createdAt', 'desc').execute();
}

/** In the order in which they came, under the names that they have now. */
export async function listMembers(db: Database, roomId: string): Promise<Member[]> {
  return db
    .selectFrom('roomMembers')
    .innerJoin('agents', 'agents.id', 'roomMembers.agentId')
    .select(['roomMembers.agentId', 'agents.name', 'roomMembers.outside'])
    .where('roomId', '=', roomId)
    .orderBy('roomMembers.position')
    .execute();
}

export async function findLiveSessionId(db: Database, roomId: string): Promise<string | undefined> {
  const open = db.selectFrom('sessions').select('id').where('endedAt', 'is', null);
  return (await open.where((row) => row.and({ roomId, status: 'live' })).executeTakeFirst())?.id;
}

/** Gives a room whose node is silent to another. Says which node has it now. */
export async function assignRoom(db: Database, id: string, nodeId: string, now: number): Promise<string | undefined> {
  await db
    .updateTable('rooms')
    .set({ nodeId, heartbeatAt: new Date(now) })
    .where('id', '=', id)
    .where('heartbeatAt', '<', new Date(now - SILENT_MS))
    .execute();
  return (await findRoom(db, id))?.nodeId;
}
