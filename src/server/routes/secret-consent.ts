import { getAgent } from '../../accounts/agents.ts';
import { listMembers } from '../../rooms/records.ts';
import { consentNeeded, mayUsePrivateData } from '../../sessions/agent-consent.ts';
import type { OpenSession } from '../../sessions/open-session.ts';
import type { Database } from '../../store/database.ts';

/** Throws unless every agent that uses the session's computer may be given the hirer's secrets. */
export async function requireConsentToSecrets(db: Database, { record, hire }: OpenSession): Promise<void> {
  const members = record.roomId ? await listMembers(db, record.roomId) : [];
  const agents = [hire.agent, ...(await Promise.all(members.map(({ agentId }) => getAgent(db, agentId))))];
  const stranger = agents.find((agent) => !mayUsePrivateData(agent, record.accountId, hire.request));
  if (stranger) throw consentNeeded(stranger, 'secrets');
}
