import type { Selectable } from 'kysely';
import type { Member, RoomSettings } from '../protocol/room.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import type { Database, Tables } from '../store/database.ts';

type Deps = Pick<Dependencies, 'db' | 'heartbeat' | 'sealer'>;

export type RoomRecord = Selectable<Tables['rooms']>;

const purposeOf = (id: string): string => `room:${id}`;

export function sealSettings({ sealer }: Deps, id: string, settings: RoomSettings): string {
  return sealer.seal(purposeOf(id), JSON.stringify(settings));
}

export function unsealSettings({ sealer }: Deps, { id, sealedSettings }: RoomRecord): RoomSettings {
  return JSON.parse(sealer.open(purposeOf(id), sealedSettings));
}

export function findRoom(db: Database, id: string): Promise<RoomRecord | undefined> {
  return db.selectFrom('rooms').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Newest first. */
export function listRooms(db: Database, accountId: string): Promise<RoomRecord[]> {
  return db.selectFrom('rooms').selectAll().where('accountId', '=', accountId).orderBy('createdAt', 'desc').execute();
}

/** Lists the members in the order in which they joined, under the names that they have now. */
export async function listMembers(db: Database, roomId: string): Promise<Member[]> {
  return db
    .selectFrom('roomMembers')
    .innerJoin('agents', 'agents.id', 'roomMembers.agentId')
    .select(['roomMembers.agentId', 'agents.name', 'roomMembers.outside'])
    .where('roomId', '=', roomId)
    .orderBy('roomMembers.position')
    .execute();
}

/** Gives a room to a node, unless a live one has it. */
export async function assignRoom({ db, heartbeat }: Deps, id: string, nodeId: string): Promise<void> {
  await db.updateTable('rooms').set({ nodeId }).where('id', '=', id).where(heartbeat.hasNoLiveNode()).execute();
}
