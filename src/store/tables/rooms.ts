import type { Generated } from 'kysely';
import type { RoomMessage } from '../../protocol/room.ts';
import type { Json } from './columns.ts';

export interface RoomTables {
  rooms: {
    id: string;
    accountId: string;
    name: string;
    leadId: string | null;
    /** Sealed, because they may hold the owner's model key or a proxy's password. */
    sealedSettings: string;
    /** The server that runs its turns, or null if none has it open. */
    nodeId: string | null;
    createdAt: Date;
  };
  roomMembers: { roomId: string; agentId: string; outside: boolean; position: Generated<string> };
  roomMessages: { roomId: string; seq: number; body: Json<RoomMessage> };
  /** Only those that are not over. A turn's row goes in the transaction that stores its last message. */
  roomTurns: {
    id: string;
    roomId: string;
    agentId: string;
    messageSeq: number;
    originSeq: number;
    hasBegun: Generated<boolean>;
    position: Generated<string>;
  };
}
