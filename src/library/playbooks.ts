import { AgentComputerError } from '../base/errors.ts';
import type { Sealer } from '../guard/sealer.ts';
import type { PlaybookListing } from '../protocol/saved-playbook.ts';
import type { Database } from '../store/database.ts';

const MAX_PLAYBOOKS = 200;

interface Saved extends Pick<PlaybookListing, 'name' | 'steps' | 'params'> {
  source: string;
}

/** One account's saved playbooks. */
export class Playbooks {
  readonly #db: Database;
  readonly #sealer: Sealer;
  readonly #accountId: string;

  constructor(db: Database, sealer: Sealer, accountId: string) {
    this.#db = db;
    this.#sealer = sealer;
    this.#accountId = accountId;
  }

  async list(): Promise<PlaybookListing[]> {
    const rows = await this.#own().select(['name', 'steps', 'sealedParams', 'updatedAt']).orderBy('name').execute();
    return rows.map(({ name, steps, sealedParams, updatedAt }) => {
      const params = JSON.parse(this.#sealer.open(this.#purposeOf(name), sealedParams));
      return { name, steps, params, updatedAt: updatedAt.toISOString() };
    });
  }

  async readSource(name: string): Promise<string> {
    const row = await this.#own().select('sealedSource').where('name', '=', name).executeTakeFirst();
    if (!row) throw noSuchPlaybook(name);
    return this.#sealer.open(this.#purposeOf(name), row.sealedSource);
  }

  async save({ name, source, steps, params }: Saved, mayReplace: boolean): Promise<void> {
    if ((await this.#own().select('name').where('name', '!=', name).execute()).length >= MAX_PLAYBOOKS) {
      throw new AgentComputerError(
        'conflict',
        `An account keeps at most ${MAX_PLAYBOOKS} playbooks: delete one first.`,
      );
    }
    const seal = (text: string): string => this.#sealer.seal(this.#purposeOf(name), text);
    const content = {
      steps,
      sealedSource: seal(source),
      sealedParams: seal(JSON.stringify(params)),
      updatedAt: new Date(),
    };
    const { numInsertedOrUpdatedRows } = await this.#db
      .insertInto('playbooks')
      .values({ accountId: this.#accountId, name, ...content })
      .onConflict((conflict) =>
        mayReplace ? conflict.columns(['accountId', 'name']).doUpdateSet(content) : conflict.doNothing(),
      )
      .executeTakeFirst();
    if (numInsertedOrUpdatedRows) return;
    throw new AgentComputerError('conflict', `You already have a playbook named "${name}". Choose another name.`);
  }

  async remove(name: string): Promise<void> {
    const removal = this.#db.deleteFrom('playbooks').where((row) => row.and({ accountId: this.#accountId, name }));
    if ((await removal.executeTakeFirst()).numDeletedRows === 0n) throw noSuchPlaybook(name);
  }

  #own() {
    return this.#db.selectFrom('playbooks').where('accountId', '=', this.#accountId);
  }

  #purposeOf(name: string): string {
    return `playbook:${this.#accountId}:${name}`;
  }
}

function noSuchPlaybook(name: string): AgentComputerError {
  return new AgentComputerError('not_found', `You have no playbook named "${name}".`);
}
