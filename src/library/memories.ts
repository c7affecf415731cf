import { AgentComputerError } from '../base/errors.ts';
import type { Sealer } from '../guard/sealer.ts';
import type { Memory, MemoryNote } from '../protocol/knowledge.ts';
import type { Database } from '../store/database.ts';

const MAX_MEMORIES = 200;

interface Pair {
  agentId: string;
  accountId: string;
}

/** What one agent remembers of one hirer, sealed. Nobody else reads it, not even the agent's owner. */
export class Memories {
  readonly #db: Database;
  readonly #sealer: Sealer;
  readonly #pair: Pair;
  readonly #purpose: string;

  constructor(db: Database, sealer: Sealer, { agentId, accountId }: Pair) {
    this.#db = db;
    this.#sealer = sealer;
    this.#pair = { agentId, accountId };
    this.#purpose = `memory:${accountId}:${agentId}`;
  }

  /** Lists the notes, newest first. */
  async list(): Promise<Memory[]> {
    const own = this.#db.selectFrom('memories').where((row) => row.and(this.#pair));
    const rows = await own
      .select(['id', 'sealedNote', 'updatedAt'])
      .orderBy('updatedAt', 'desc')
      .orderBy('id')
      .execute();
    return rows.map(({ id, sealedNote, updatedAt }) => ({
      ...JSON.parse(this.#sealer.open(this.#purpose, sealedNote)),
      id,
      updatedAt: updatedAt.toISOString(),
    }));
  }

  /** Saves all of the notes or none. Each replaces a note of the same name, whatever its letter case. */
  async save(notes: MemoryNote[]): Promise<void> {
    if (notes.length === 0) return;
    if (notes.length > MAX_MEMORIES) throw full();
    const rows = notes.map((note) => ({
      ...this.#pair,
      id: `mem_${this.#sealer.digest(this.#purpose, note.name.toLowerCase()).slice(0, 24)}`,
      sealedNote: this.#sealer.seal(this.#purpose, JSON.stringify(note)),
      updatedAt: new Date(),
    }));
    await this.#db.transaction().execute(async (trx) => {
      await trx
        .insertInto('memories')
        .values(rows)
        .onConflict((conflict) =>
          conflict.columns(['accountId', 'agentId', 'id']).doUpdateSet(({ ref }) => ({
            sealedNote: ref('excluded.sealedNote'),
            updatedAt: ref('excluded.updatedAt'),
          })),
        )
        .execute();
      const kept = await trx
        .selectFrom('memories')
        .select('id')
        .where((row) => row.and(this.#pair))
        .execute();
      if (kept.length > MAX_MEMORIES) throw full();
    });
  }

  /** Removes one note or, with no id, all of them. Says whether there was any. */
  async remove(id?: string): Promise<boolean> {
    const removal = this.#db
      .deleteFrom('memories')
      .where((row) => row.and({ ...this.#pair, ...(id !== undefined && { id }) }));
    return (await removal.executeTakeFirst()).numDeletedRows > 0n;
  }
}

function full(): AgentComputerError {
  return new AgentComputerError(
    'conflict',
    `An agent keeps at most ${MAX_MEMORIES} notes about one hirer. Replace or delete some.`,
  );
}
