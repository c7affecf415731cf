import { getAgent } from '../accounts/agents.ts';
import { AgentComputerError } from '../base/errors.ts';
import { DEFAULT_AGENT_ID } from '../protocol/defaults.ts';
import { MAX_MEMBERS, type Member, type NewMember, type RoomSettings } from '../protocol/room.ts';
import { consentNeeded, findLogin, mayUsePrivateData } from '../sessions/agent-consent.ts';
import type { Database } from '../store/database.ts';
import { isSameName } from './mentions.ts';

/** Checks that an agent may join these members, and returns it as a member. */
export async function admitMember(
  db: Database,
  { accountId, settings }: { accountId: string; settings: RoomSettings },
  others: Member[],
  { agentId, outside }: NewMember,
): Promise<Member> {
  const { name, ...agent } = await getAgent(db, agentId);
  const isOwn = agent.accountId === accountId;
  if (!isOwn && outside) throw new AgentComputerError('forbidden', 'An outside member must be one of your own agents.');
  // A room pays for one computer at the server's price, which would leave that agent's owner unpaid.
  if (!isOwn && agent.payeeId !== DEFAULT_AGENT_ID) {
    throw new AgentComputerError('forbidden', `${name} has a price of its own, so hire it in a session of its own.`);
  }
  const login = findLogin(settings);
  if (login && !mayUsePrivateData(agent, accountId, settings)) throw consentNeeded({ name }, login);
  if (others.some((other) => other.agentId === agentId)) throw conflict(`${name} is a member already.`);
  if (others.some((other) => isSameName(other.name, name))) {
    throw conflict(`A member is named ${name} already, and a mention could not tell them apart. Rename one.`);
  }
  if (others.length >= MAX_MEMBERS) throw conflict(`A room has at most ${MAX_MEMBERS} members.`);
  return { agentId, name, outside };
}

export function requireMember(members: Member[], agentId: string, field: string): Member {
  const member = members.find((each) => each.agentId === agentId);
  if (member) return member;
  const message = `${field}: ${agentId} is not a member of this room. Add it first.`;
  throw new AgentComputerError('not_found', message, { detail: { field } });
}

const conflict = (message: string): AgentComputerError => new AgentComputerError('conflict', message);
