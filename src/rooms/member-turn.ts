import { getAgent } from '../accounts/agents.ts';
import { hasCode } from '../base/errors.ts';
import { anySignal, ignore, withTimeout } from '../base/waiting.ts';
import { createBrain } from '../brain/index.ts';
import type { TokenBudget } from '../brain/model/token-budget.ts';
import { addUsage } from '../commerce/usage.ts';
import { Result, type TokenUse } from '../protocol/result.ts';
import type { Member, RoomMessage } from '../protocol/room.ts';
import { consentNeeded, mayUsePrivateData } from '../sessions/agent-consent.ts';
import { loadAgentExtensions } from '../sessions/agent-extensions.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { HISTORY_MESSAGES, roomBriefing, rosterOf, taskOf } from './briefing.ts';
import { memberTools } from './member-tools.ts';
import type { OpenRoom } from './open-room.ts';
import type { TurnDriver } from './turn-driver.ts';

const GLANCE_MS = 5000;

export interface MemberTurn {
  room: OpenRoom;
  self: Member;
  driver: TurnDriver;
  signal: AbortSignal;
  /** The room's, so that many short turns get no more of the operator's model than one long one. */
  budget: TokenBudget;
  say(text: string, to: Member[]): Promise<void>;
}

/** Runs one member's brain on one message. */
export async function runMemberTurn(deps: Dependencies, turn: MemberTurn): Promise<Result> {
  const { db, clock, models, tokensPerMinute, minuteMs, stepTimeoutMs } = deps;
  const { room, self, driver: seat, budget, say } = turn;
  const { accountId, name: roomName } = room.record;
  const { model: choice, maxSteps, tier } = room.settings;
  const { vault } = room.computer;
  const agent = await getAgent(db, self.agentId);
  const isEntrusted = mayUsePrivateData(agent, accountId, room.settings);
  if (!isEntrusted && room.settings.profile) throw consentNeeded(agent, 'profile');
  if (!isEntrusted && vault.names().length > 0) throw consentNeeded(agent, 'secrets');
  const looksFirst = seat.session !== undefined;
  const model = models.choose(choice);
  if (model.metered) await clock.sleep(budget.delayMs(clock.now()), turn.signal);
  // Turns are paid for by the computer's minutes, unless the operator trusts this account.
  const paid = (await room.isTrusted()) ? undefined : await seat.start(turn.signal);
  const signal = anySignal(turn.signal, paid?.signal);

  const members = () => room.members();
  const roster = async (): Promise<string> => rosterOf(await members(), room.record.leadId);
  const brain = createBrain({
    task: vault.scrub(await taskFor(turn, await roster(), looksFirst)),
    instructions: agent.instructions ?? undefined,
    extensions: [
      { briefing: roomBriefing(roomName, self), tools: memberTools({ self, members, roster, say }) },
      ...(await loadAgentExtensions(deps, { agentId: self.agentId, accountId: isEntrusted ? accountId : null, vault })),
    ],
    tokenBudget: { tokensPerMinute, minuteMs },
    ...{ model, tier, maxSteps, looksFirst, stepTimeoutMs, clock, parse: deps.parse },
  });
  const report: Parameters<typeof brain.run>[0]['report'] = (event) => {
    if (!seat.session?.ending) seat.session?.report(event);
  };
  const result = await brain.run({ driver: seat.driver(), signal, report }).catch((error: unknown) => {
    if (!hasCode(error, 'model_failed', 'human_timeout')) throw error;
    return Result.parse(error.detail?.result);
  });
  seat.session?.noteModelDrives();
  if (result.usage && model.metered) budget.spend(result.usage, clock.now());
  if (result.usage) await countTokens(deps, accountId, result.usage);
  return vault.scrubDeep(result);
}

async function taskFor(
  { room, driver: seat, signal }: MemberTurn,
  roster: string,
  looksFirst: boolean,
): Promise<string> {
  const { conversation, computer } = room;
  const { agentId, messageSeq, originSeq } = seat.turn;
  const messageAt = async (seq: number) => (await conversation.read(seq - 1, 1))[0] as RoomMessage;
  // A glance takes no lease, so a member that only talks never queues. It is refused while a person has control.
  const onlooker = looksFirst ? undefined : computer.live?.requireLive().control.caller({ kind: 'agent', id: agentId });
  const screen = await onlooker?.observe({}, withTimeout(GLANCE_MS, signal)).catch(ignore);
  return taskOf({
    roster,
    screen,
    history: await conversation.latest(HISTORY_MESSAGES),
    message: await messageAt(messageSeq),
    origin: originSeq === messageSeq ? undefined : await messageAt(originSeq),
  });
}

function countTokens({ db, clock }: Dependencies, accountId: string, usage: TokenUse): Promise<void> {
  return addUsage(db, new Date(clock.now()), [
    { accountId, metric: 'tokens', unit: 'input', amount: String(usage.inputTokens) },
    { accountId, metric: 'tokens', unit: 'output', amount: String(usage.outputTokens) },
  ]);
}
