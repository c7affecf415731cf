import { AgentComputerError } from '../base/errors.ts';
import type { Sealer } from '../guard/sealer.ts';
import type { Skill, SkillListing } from '../protocol/knowledge.ts';
import type { Database } from '../store/database.ts';

const MAX_SKILLS = 50;

const keyOf = (name: string): string => name.trim().toLowerCase().replaceAll('\0', '');

/** One agent's skills. */
export class Skills {
  readonly #db: Database;
  readonly #sealer: Sealer;
  readonly #agentId: string;

  constructor(db: Database, sealer: Sealer, agentId: string) {
    this.#db = db;
    this.#sealer = sealer;
    this.#agentId = agentId;
  }

  async list(): Promise<SkillListing[]> {
    return (await this.#own().select('listing').orderBy('key').execute()).map(({ listing }) => listing);
  }

  async find(name: string): Promise<Skill> {
    const row = await this.#own().select('sealedSkill').where('key', '=', keyOf(name)).executeTakeFirst();
    if (!row) throw noSuchSkill(name);
    return JSON.parse(this.#sealer.open(`skill:${this.#agentId}`, row.sealedSkill));
  }

  /** The skill replaces any other of the same name. */
  async install(skill: Skill): Promise<SkillListing> {
    const { name, description, playbooks } = skill;
    const key = keyOf(name);
    if ((await this.#own().select('key').where('key', '!=', key).execute()).length >= MAX_SKILLS) {
      throw new AgentComputerError('conflict', `An agent has at most ${MAX_SKILLS} skills: remove one first.`);
    }
    const listing = { name, description, playbooks: Object.keys(playbooks), updatedAt: new Date().toISOString() };
    const content = {
      listing: JSON.stringify(listing),
      sealedSkill: this.#sealer.seal(`skill:${this.#agentId}`, JSON.stringify(skill)),
    };
    await this.#db
      .insertInto('skills')
      .values({ agentId: this.#agentId, key, ...content })
      .onConflict((conflict) => conflict.columns(['agentId', 'key']).doUpdateSet(content))
      .execute();
    return listing;
  }

  async remove(name: string): Promise<void> {
    const removal = this.#db.deleteFrom('skills').where((row) => row.and({ agentId: this.#agentId, key: keyOf(name) }));
    if ((await removal.executeTakeFirst()).numDeletedRows === 0n) throw noSuchSkill(name);
  }

  #own() {
    return this.#db.selectFrom('skills').where('agentId', '=', this.#agentId);
  }
}

function noSuchSkill(name: string): AgentComputerError {
  return new AgentComputerError('not_found', `This agent has no skill named "${name}".`);
}
