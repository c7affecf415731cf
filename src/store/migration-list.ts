import type { Migration } from 'kysely';
import * as identity from './migrations/0001-identity.ts';
import * as sessions from './migrations/0002-sessions.ts';
import * as provenance from './migrations/0003-provenance.ts';
import * as ledger from './migrations/0004-ledger.ts';
import * as dashboard from './migrations/0005-dashboard.ts';
import * as rooms from './migrations/0006-rooms.ts';
import * as knowledge from './migrations/0007-knowledge.ts';
import * as abuse from './migrations/0008-abuse.ts';
import * as nodes from './migrations/0009-nodes.ts';
import * as ownFacts from './migrations/0010-own-facts.ts';
import * as oneHeartbeat from './migrations/0011-one-heartbeat.ts';
import * as storedSecrets from './migrations/0012-stored-secrets.ts';
import * as signedRequests from './migrations/0013-signed-requests.ts';
import * as profileSites from './migrations/0014-profile-sites.ts';
import * as outcomes from './migrations/0015-outcomes.ts';
import * as batches from './migrations/0016-batches.ts';
import * as channels from './migrations/0017-channels.ts';
import * as jobs from './migrations/0018-jobs.ts';
import * as oauthTokens from './migrations/0019-oauth-tokens.ts';
import * as runningOn from './migrations/0020-running-on.ts';
import * as operatorTransactions from './migrations/0021-operator-transactions.ts';
import * as books from './migrations/0022-books.ts';

// Append only: a released migration is never edited.
export const MIGRATIONS: Record<string, Migration> = {
  '0001-identity': identity,
  '0002-sessions': sessions,
  '0003-provenance': provenance,
  '0004-ledger': ledger,
  '0005-dashboard': dashboard,
  '0006-rooms': rooms,
  '0007-knowledge': knowledge,
  '0008-abuse': abuse,
  '0009-nodes': nodes,
  '0010-own-facts': ownFacts,
  '0011-one-heartbeat': oneHeartbeat,
  '0012-stored-secrets': storedSecrets,
  '0013-signed-requests': signedRequests,
  '0014-profile-sites': profileSites,
  '0015-outcomes': outcomes,
  '0016-batches': batches,
  '0017-channels': channels,
  '0018-jobs': jobs,
  '0019-oauth-tokens': oauthTokens,
  '0020-running-on': runningOn,
  '0021-operator-transactions': operatorTransactions,
  '0022-books': books,
};
