import type { Generated } from 'kysely';
import type { Json } from './columns.ts';

export interface ProvenanceTables {
  /** `body` is the event in RFC 8785 form: the very bytes of its Merkle leaf. */
  events: { sessionId: string; seq: number; body: string };
  receipts: { sessionId: string; jws: string };
  agentKeys: { agentId: string; address: string; sealedKey: string };
  requestKeys: { agentId: string; sealedKey: string };
  diary: {
    id: Generated<string>;
    agentId: string;
    /** Set on the entry of a receipt, and never shown. */
    sessionId: string | null;
    digest: string;
    type: string;
    payload: Json<Record<string, unknown>>;
    sourceSkill: string | null;
    signature: string;
    signerAddress: string;
    createdAt: Generated<Date>;
  };
  anchors: {
    id: Generated<string>;
    sessionId: string;
    phase: 'open' | 'close';
    state: Generated<'pending' | 'written' | 'gap'>;
    network: string;
    text: string;
    attempts: Generated<number>;
    dueAt: Date;
    transaction: string | null;
  };
  signingKeys: {
    kid: string;
    publicJwk: Json<{ kty: string; crv: string; x: string }>;
    /** Null once retired: an old key only verifies. */
    sealedPrivateJwk: string | null;
    createdAt: Generated<Date>;
  };
}
