import { AgentComputerError } from '../base/errors.ts';
import { newId } from '../base/id.ts';
import { Mutex } from '../base/mutex.ts';
import type { Notifier } from '../base/notifier.ts';
import type { RoomMessage, RoomTurn } from '../protocol/room.ts';
import type { Dependencies } from '../sessions/dependencies.ts';

type Deps = Pick<Dependencies, 'clock' | 'db'>;

const MAX_MESSAGES = 10_000;
const MAX_TURNS = 32;

export type Draft = Omit<RoomMessage, 'seq' | 'ts'>;
export type TurnEnd = Required<Pick<Draft, 'from' | 'text' | 'outcome'>>;

/** A room's messages, and the turns that they have started. Nobody is shown either before it is stored. */
export class Conversation {
  /** The turns that are not over, in order. */
  turns: RoomTurn[] = [];
  lastSeq = 0;
  readonly #deps: Deps;
  readonly #roomId: string;
  readonly #changes: Notifier;
  readonly #writes = new Mutex();

  constructor(deps: Deps, roomId: string, changes: Notifier) {
    this.#deps = deps;
    this.#roomId = roomId;
    this.#changes = changes;
  }

  /** A turn that an earlier process had begun is ended, not repeated: it may have bought something. */
  async load(): Promise<void> {
    const { db } = this.#deps;
    this.lastSeq = (await this.latest(1))[0]?.seq ?? 0;
    const rows = await db
      .selectFrom('roomTurns')
      .innerJoin('agents', 'agents.id', 'roomTurns.agentId')
      .select(['roomTurns.id', 'agentId', 'messageSeq', 'originSeq', 'hasBegun', 'agents.name'])
      .where('roomId', '=', this.#roomId)
      .orderBy('roomTurns.position')
      .execute();
    for (const { hasBegun, name, ...row } of rows) {
      const turn: RoomTurn = { ...row, state: 'queued' };
      if (hasBegun) await this.end(turn, interrupted(name));
      else this.turns.push(turn);
    }
  }

  /** Stores a message, with a turn for each of `takers`. */
  post(draft: Draft, takers: string[]): Promise<RoomMessage> {
    return this.#writes.run(() => {
      if (this.lastSeq >= MAX_MESSAGES) {
        throw new AgentComputerError('conflict', `A room holds ${MAX_MESSAGES} messages. Create a new one.`);
      }
      if (this.turns.length + takers.length > MAX_TURNS) {
        const message = `At most ${MAX_TURNS} turns can wait in a room. Let some finish, or cancel them.`;
        throw new AgentComputerError('rate_limited', message, { retryAfterS: 5 });
      }
      return this.#store(draft, takers);
    });
  }

  async begin(turn: RoomTurn): Promise<void> {
    await this.#deps.db.updateTable('roomTurns').set({ hasBegun: true }).where('id', '=', turn.id).execute();
  }

  /** The turn is removed even if its end cannot be stored, so that it is never run twice. */
  async end(turn: RoomTurn, end: TurnEnd): Promise<void> {
    try {
      await this.#writes.run(() => this.#store({ ...end, to: [], originSeq: turn.originSeq }, [], turn));
    } finally {
      this.turns = this.turns.filter((each) => each !== turn);
      this.#changes.notifyAll();
    }
  }

  async read(after: number, limit: number): Promise<RoomMessage[]> {
    const rows = await this.#messages().where('seq', '>', after).orderBy('seq').limit(limit).execute();
    return rows.map(({ body }) => body);
  }

  /** Oldest first. */
  async latest(limit: number): Promise<RoomMessage[]> {
    const rows = await this.#messages().orderBy('seq', 'desc').limit(limit).execute();
    return rows.map(({ body }) => body).reverse();
  }

  #messages() {
    return this.#deps.db.selectFrom('roomMessages').select('body').where('roomId', '=', this.#roomId);
  }

  async #store(draft: Draft, takers: string[], ended?: RoomTurn): Promise<RoomMessage> {
    const { db, clock } = this.#deps;
    const roomId = this.#roomId;
    const seq = this.lastSeq + 1;
    const message: RoomMessage = { seq, ts: clock.now(), ...draft };
    const originSeq = draft.originSeq ?? seq;
    const begun = takers.map((agentId) => ({ id: newId('trn'), agentId, messageSeq: seq, originSeq }));
    await db.transaction().execute(async (transaction) => {
      await transaction
        .insertInto('roomMessages')
        .values({ roomId, seq, body: JSON.stringify(message) })
        .execute();
      const rows = begun.map((turn) => ({ ...turn, roomId }));
      if (rows.length > 0) await transaction.insertInto('roomTurns').values(rows).execute();
      if (ended) await transaction.deleteFrom('roomTurns').where('id', '=', ended.id).execute();
    });
    this.lastSeq = seq;
    this.turns.push(...begun.map((turn): RoomTurn => ({ ...turn, state: 'queued' })));
    this.#changes.notifyAll();
    return message;
  }
}

export function interrupted(name: string): TurnEnd {
  const text = `The server stopped during ${name}'s turn. Check what was done, and ask again.`;
  return { from: null, text, outcome: 'interrupted' };
}
