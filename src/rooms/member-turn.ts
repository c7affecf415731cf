import { getAgent } from '../accounts/agents.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Notifier } from '../base/notifier.ts';
import { anySignal, withTimeout } from '../base/waiting.ts';
import type { TokenBudget } from '../brain/model/token-budget.ts';
import { addUsage } from '../commerce/usage.ts';
import type { Result } from '../protocol/result.ts';
import type { Member, RoomMessage, RoomSettings } from '../protocol/room.ts';
import { consentNeeded, findLogin, mayUsePrivateData } from '../sessions/agent-consent.ts';
import { loadBrainFactory, runBrain, tokenUsageEntries } from '../sessions/brain-host.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { formatRoster, formatTask, HISTORY_MESSAGES, roomBriefing } from './briefing.ts';
import type { Conversation } from './conversation.ts';
import { memberTools } from './member-tools.ts';
import type { RoomRecord } from './records.ts';
import type { RoomComputer } from './room-computer.ts';
import type { TurnDriver } from './turn-driver.ts';

type Deps = Pick<
  Dependencies,
  'clock' | 'db' | 'engines' | 'models' | 'parse' | 'sealer' | 'stepTimeoutMs' | 'tokenLimit'
>;

const GLANCE_MS = 5000;

/** The part of an open room that its turns use. */
export interface TurnRoom {
  readonly record: RoomRecord;
  readonly settings: RoomSettings;
  readonly changes: Notifier;
  readonly conversation: Conversation;
  readonly computer: RoomComputer;
  members(): Promise<Member[]>;
  isTrusted(): Promise<boolean>;
}

export interface MemberTurn {
  room: TurnRoom;
  self: Member;
  driver: TurnDriver;
  signal: AbortSignal;
  /** The budget is the room's, so that many short turns get no more of the operator's model than one long one. */
  budget: TokenBudget;
  say(text: string, to: Member[]): Promise<void>;
}

/** Runs one member's brain on one message. */
export async function runMemberTurn(deps: Deps, turn: MemberTurn): Promise<Result> {
  const { db, clock, models } = deps;
  const { room, self, driver, budget, say } = turn;
  const { record, settings, computer } = room;
  const { vault } = computer;
  const agent = await getAgent(db, self.agentId);
  const isEntrusted = mayUsePrivateData(agent, record.accountId, settings);
  const login = findLogin(settings);
  if (!isEntrusted && login) throw consentNeeded(agent, login);
  if (!isEntrusted && vault.names().length > 0) throw consentNeeded(agent, 'secrets');
  const looksFirst = driver.session !== undefined;
  const { metered } = models.choose(settings.model);
  if (metered) await clock.sleep(budget.delayMs(clock.now()), turn.signal);
  // Turns are paid for by the computer's minutes, unless the operator trusts this account.
  const paid = (await room.isTrusted()) ? undefined : await driver.start(turn.signal);
  // A computer that started before the room had such a member was not priced for the model, and this throws.
  paid?.hire.models.choose(settings.model);

  const members = () => room.members();
  const roster = async (): Promise<string> => formatRoster(await members(), record.leadId);
  const task = await buildTask(turn, await roster(), looksFirst);
  const memoryOwnerId = isEntrusted ? record.accountId : null;
  const createBrain = await loadBrainFactory(deps, { agent, request: settings, vault, memoryOwnerId });
  const inRoom = { briefing: roomBriefing(record.name, self), tools: memberTools({ self, members, roster, say }) };
  const { result } = await runBrain(createBrain({ task, looksFirst, extensions: [inRoom] }), {
    driver: driver.driver(),
    signal: anySignal(turn.signal, paid?.signal),
    report(event) {
      if (!driver.session?.ending) driver.session?.report(event);
    },
    excuseWait: (from, until) => driver.session?.excuseWait(from, until, () => driver.isHolding) ?? false,
  });
  driver.session?.noteModelDrives();
  if (result.usage && metered) budget.spend(result.usage, clock.now());
  if (result.usage) await addUsage(db, new Date(clock.now()), tokenUsageEntries(record.accountId, result.usage));
  return vault.scrubDeep(result);
}

async function buildTask({ room, driver, signal }: MemberTurn, roster: string, looksFirst: boolean): Promise<string> {
  const { conversation, computer } = room;
  const { agentId, messageSeq, originSeq } = driver.turn;
  const readMessage = async (seq: number) => (await conversation.read(seq - 1, 1))[0] as RoomMessage;
  // A glance takes no lease, so a member that only talks never queues. It is refused while a person has control.
  const onlooker = looksFirst ? undefined : computer.live?.requireLive().control.caller({ kind: 'agent', id: agentId });
  return formatTask({
    roster,
    screen: await onlooker?.observe({}, withTimeout(GLANCE_MS, signal)).catch(ignoreError('glancing at the screen')),
    history: await conversation.latest(HISTORY_MESSAGES),
    message: await readMessage(messageSeq),
    origin: originSeq === messageSeq ? undefined : await readMessage(originSeq),
  });
}
