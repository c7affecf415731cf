import { getAgent } from '../accounts/agents.ts';
import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { TokenBudget } from '../brain/model/token-budget.ts';
import type { Member, RoomTurn } from '../protocol/room.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { interrupted, type TurnEnd } from './conversation.ts';
import { runMemberTurn, type TurnRoom } from './member-turn.ts';
import { TurnDriver } from './turn-driver.ts';

type Deps = Pick<
  Dependencies,
  'clock' | 'db' | 'engines' | 'logger' | 'minuteMs' | 'models' | 'parse' | 'sealer' | 'stepTimeoutMs' | 'tokenLimit'
>;

/** Runs a room's turns one at a time, in order. */
export class TurnRunner {
  readonly #deps: Deps;
  readonly #room: TurnRoom;
  readonly #budget: TokenBudget;
  readonly #closing = new AbortController();
  /** The turns that are running or being ended. */
  readonly #taken = new WeakMap<RoomTurn, { stop: AbortController; over: Promise<void> }>();
  /** The number of hand-offs so far, by the message that began their chain. */
  readonly #handOffs = new Map<number, number>();
  #running: Promise<void> | undefined;
  /** The next turn's driver, which has joined the gate's queue already. */
  #nextDriver: TurnDriver | undefined;

  constructor(deps: Deps, room: TurnRoom) {
    this.#deps = deps;
    this.#room = room;
    this.#budget = new TokenBudget(deps.tokenLimit);
  }

  wake(): void {
    const turn = this.#running ? undefined : this.#next();
    if (!turn) return;
    const stop = new AbortController();
    this.#running = this.#run(turn, AbortSignal.any([stop.signal, this.#closing.signal]))
      .catch((err) => this.#deps.logger.error({ err, turnId: turn.id }, 'could not end a turn'))
      .finally(() => {
        this.#running = undefined;
        this.wake();
      });
    this.#taken.set(turn, { stop, over: this.#running });
  }

  /** Resolves once the turn is over and has left the queue. */
  async cancel(turn: RoomTurn): Promise<void> {
    let taken = this.#taken.get(turn);
    if (!taken) {
      const over = this.#loadMember(turn).then(({ name }) => this.#room.conversation.end(turn, cancelled(name)));
      taken = { stop: new AbortController(), over };
      this.#taken.set(turn, taken);
    }
    if (this.#nextDriver?.turn === turn) this.#nextDriver.leave();
    taken.stop.abort();
    await taken.over;
  }

  /** The turns that have not begun stay stored, for the next start. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.#nextDriver?.leave();
    await this.#running;
  }

  #next(): RoomTurn | undefined {
    if (this.#closing.signal.aborted) return undefined;
    return this.#room.conversation.turns.find((turn) => !this.#taken.has(turn));
  }

  #createDriver(turn: RoomTurn): TurnDriver {
    const { computer, changes } = this.#room;
    return new TurnDriver({ turn, computer, clock: this.#deps.clock, onChange: () => changes.notifyAll() });
  }

  async #run(turn: RoomTurn, signal: AbortSignal): Promise<void> {
    const { conversation, computer, changes } = this.#room;
    const driver = this.#nextDriver?.turn === turn ? this.#nextDriver : this.#createDriver(turn);
    this.#nextDriver = undefined;
    computer.forgetSecrets();
    turn.state = 'running';
    changes.notifyAll();
    const end = await this.#play(driver, signal).catch((error: unknown) => this.#failed(error));
    this.#passOn(driver);
    await conversation.end(turn, end);
    if (!conversation.turns.some(({ originSeq }) => originSeq === turn.originSeq))
      this.#handOffs.delete(turn.originSeq);
  }

  async #play(driver: TurnDriver, signal: AbortSignal): Promise<TurnEnd> {
    const room = this.#room;
    const self = await this.#loadMember(driver.turn);
    const say = (text: string, to: Member[]): Promise<void> => this.#say(driver.turn, self, text, to);
    // The member may have left just as work was handed to it.
    if (!(await room.members()).some(({ agentId }) => agentId === self.agentId)) return cancelled(self.name);
    try {
      await room.conversation.begin(driver.turn);
      const { status, summary } = await runMemberTurn(this.#deps, {
        room,
        self,
        driver,
        signal,
        say,
        budget: this.#budget,
      });
      if (!signal.aborted) return { from: toSpeaker(self), text: summary, outcome: status };
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    return this.#closing.signal.aborted ? interrupted(self.name) : cancelled(self.name);
  }

  #passOn(driver: TurnDriver): void {
    const next = driver.isHolding ? this.#next() : undefined;
    try {
      this.#nextDriver = next && this.#createDriver(next);
      this.#nextDriver?.follow(driver);
    } catch (error) {
      ignoreError('passing a lease to the next turn')(error);
      // The queue is full, so that turn takes the lease when it needs it, like any other.
      this.#nextDriver = undefined;
    }
    driver.session?.touch();
    driver.leave();
  }

  async #say({ originSeq }: RoomTurn, self: Member, text: string, to: Member[]): Promise<void> {
    const { conversation, computer, settings } = this.#room;
    const takers = to.filter(({ outside }) => !outside).map(({ agentId }) => agentId);
    const handOffs = (this.#handOffs.get(originSeq) ?? 0) + takers.length;
    if (handOffs > settings.maxHandOffs) {
      const message =
        `One request allows ${settings.maxHandOffs} hand-offs, so this was not said. ` +
        'Do the rest yourself, or finish and say what is left.';
      throw new AgentComputerError('conflict', message);
    }
    const addressed = to.map(({ agentId }) => agentId);
    await conversation.post(
      { from: toSpeaker(self), to: addressed, text: computer.vault.scrub(text), originSeq },
      takers,
    );
    this.#handOffs.set(originSeq, handOffs);
    // The speaker's turn may have been cancelled meanwhile, and then nothing else would start the next.
    this.wake();
  }

  async #loadMember({ agentId }: RoomTurn): Promise<Member> {
    return { agentId, name: (await getAgent(this.#deps.db, agentId)).name, outside: false };
  }

  #failed(err: unknown): TurnEnd {
    const isKnown = err instanceof AgentComputerError;
    if (!isKnown) this.#deps.logger.error({ err, roomId: this.#room.record.id }, 'a turn failed');
    const reason = isKnown ? this.#room.computer.vault.scrub(err.message) : "The server's log has the cause.";
    return { from: null, text: `The turn could not be run. ${reason}`, outcome: 'failed' };
  }
}

const toSpeaker = ({ agentId, name }: Member) => ({ kind: 'agent', id: agentId, name }) as const;

const cancelled = (name: string): TurnEnd => ({
  from: null,
  text: `${name}'s turn was cancelled.`,
  outcome: 'cancelled',
});
