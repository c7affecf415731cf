import type { Generated } from 'kysely';
import type { Json } from './columns.ts';

export interface ProvenanceTables {
  /** `body` is the event in RFC 8785 form: the very bytes of its Merkle leaf. */
  events: { sessionId: string; seq: number; body: string };
  receipts: { sessionId: string; jws: string };
  signingKeys: {
    kid: string;
    publicJwk: Json<{ kty: string; crv: string; x: string }>;
    /** Null once retired: an old key only verifies. */
    sealedPrivateJwk: string | null;
    createdAt: Generated<Date>;
  };
}
