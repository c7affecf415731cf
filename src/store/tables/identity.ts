import type { Generated } from 'kysely';
import type { Tier } from '../../protocol/computer-settings.ts';
import type { PayTo, Price } from '../../protocol/money.ts';
import type { ProfileSite } from '../../protocol/profile.ts';
import type { Json, NullableJson } from './columns.ts';

export interface IdentityTables {
  accounts: { id: string; role: 'owner' | 'member'; approved: Generated<boolean>; createdAt: Generated<Date> };
  /** The addresses that sign in to an account. */
  accountWallets: { address: string; accountId: string };
  nonces: { nonce: string; expiresAt: Date };
  /** Every bearer secret, by its SHA-256. One with a `sessionId` opens that session alone. */
  credentials: {
    id: string;
    hash: string;
    kind: 'key' | 'cookie' | 'token' | 'ticket';
    accountId: string | null;
    sessionId: string | null;
    roomId: string | null;
    agentId: string | null;
    scopes: Json<string[]>;
    name: string | null;
    /** The credential that made this one, and with which it is deleted. Null if it hangs on its account or session alone. */
    parentId: string | null;
    createdAt: Generated<Date>;
    expiresAt: Date | null;
  };
  /** What an MCP client holds in place of an API key, by its SHA-256. All of one sign-in end with that key. */
  oauthTokens: {
    hash: string;
    kind: 'code' | 'access' | 'refresh';
    keyId: string;
    sealedKey: string;
    clientId: string;
    /** Only a code has these two. */
    redirectUri: string | null;
    codeChallenge: string | null;
    usedAt: Date | null;
    expiresAt: Date;
  };
  agents: {
    id: string;
    accountId: string;
    name: string;
    position: Generated<string>;
    description: string | null;
    instructions: string | null;
    avatar: string | null;
    /** Null follows the default agent. */
    prices: NullableJson<Partial<Record<Tier, Price>>>;
    payTo: NullableJson<PayTo>;
    createdAt: Generated<Date>;
  };
  /** An agent's ERC-8004 identities. */
  registrations: {
    agentId: string;
    registry: string;
    tokenId: string;
    transaction: string;
    /** The file and the `payTo` for which the registry was last brought up to date. Null is not known. */
    uri: string | null;
    payTo: string | null;
    /** Whether the registry shows `payTo` as the agent's wallet. It does so only with that address's signature. */
    isWalletSet: Generated<boolean>;
    /** The last day, in UTC, on which the operator's key paid for a change, and how many it paid for. */
    changedOn: string | null;
    changes: Generated<number>;
  };
  feedback: {
    id: Generated<string>;
    agentId: string;
    receiptHash: string;
    score: number;
    comment: string | null;
    byOwner: boolean;
    /** The ERC-8004 feedback file, as it was hashed. */
    file: string | null;
    createdAt: Generated<Date>;
  };
  /** `id` tells a profile from a later one of the same name. */
  profiles: {
    id: Generated<string>;
    accountId: string;
    name: string;
    sealedState: string;
    sites: NullableJson<ProfileSite[]>;
    updatedAt: Date;
  };
  storedSecrets: { accountId: string; name: string; sealedSecret: string; updatedAt: Date };
}
