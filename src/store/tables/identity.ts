import type { Generated } from 'kysely';
import type { Tier } from '../../protocol/computer-settings.ts';
import type { PayTo, Price } from '../../protocol/money.ts';
import type { Json } from './columns.ts';

export interface IdentityTables {
  accounts: { id: string; role: 'owner' | 'member'; createdAt: Generated<Date> };
  /** Every bearer secret, by its SHA-256. One with a `sessionId` opens that session alone. */
  credentials: {
    id: string;
    hash: string;
    kind: 'key' | 'cookie' | 'token' | 'ticket';
    accountId: string | null;
    sessionId: string | null;
    scopes: Json<string[]>;
    name: string | null;
    createdAt: Generated<Date>;
    expiresAt: Date | null;
  };
  agents: {
    id: string;
    accountId: string;
    name: string;
    instructions: string;
    prices: Json<Partial<Record<Tier, Price>>>;
    payTo: Json<PayTo>;
    createdAt: Generated<Date>;
  };
  profiles: { accountId: string; name: string; sealedState: string; updatedAt: Date };
}
