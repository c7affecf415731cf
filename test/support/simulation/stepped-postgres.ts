import { CamelCasePlugin, Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { BLOCKED } from './scheduler.ts';

const LOCK_NOT_AVAILABLE = '55P03';
const TABLES = ['credits', 'minutes', 'payments', 'bills', 'caps', 'wallets', 'sessions'];
const SNAPSHOT = `select
  (select json_agg(p) from (select id, state, session_id, minute, withdrawal_key, spender_id, payer, amount from payments) p) as payments,
  (select json_agg(m) from (select session_id, index, amount, began_at, refunded_at from minutes) m) as minutes,
  (select json_agg(b) from (select session_id, spender_id, payer, balance, max_spend_usd, closed_at from bills) b) as bills,
  (select json_agg(c) from (select payer, amount from credits) c) as credits`;

export class ConnectionLost extends Error {}

/**
 * Real Postgres, one statement at a time. A statement that would wait for a lock gives up, and is tried again when a
 * transaction ends, so the locks are Postgres's own and the order is the seed's.
 */
export class SteppedPostgres {
  /** Whether anything was committed since the last snapshot. */
  changed = false;
  #url;
  #rewrite;
  #idle = [];
  #loans = new Set();
  #names = new Map();
  #resets = 0;

  constructor(url, rewrite = (sql) => sql) {
    this.#url = url;
    this.#rewrite = rewrite;
  }

  async #connection() {
    if (this.#idle.length > 0) return this.#idle.pop();
    const client = new pg.Client({
      connectionString: this.#url,
      options: '-c lock_timeout=1 -c synchronous_commit=off',
    });
    await client.connect();
    return client;
  }

  #prepared(client, text, values) {
    if (!this.#names.has(text)) this.#names.set(text, `s${this.#names.size}`);
    return client.query({ name: this.#names.get(text), text, values });
  }

  async execute(text, prepare = false) {
    const client = await this.#connection();
    const answer = prepare ? this.#prepared(client, text) : client.query(text);
    return answer.finally(() => this.#idle.push(client));
  }

  async snapshot() {
    this.changed = false;
    const [tables] = (await this.execute(SNAPSHOT, true)).rows;
    return Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, rows ?? []]));
  }

  async reset() {
    await this.disconnect(() => true);
    const truncate = `set lock_timeout = 0; truncate ${TABLES}; reset lock_timeout`;
    await this.execute(this.#resets++ % 25 ? TABLES.map((table) => `delete from ${table}`).join(';') : truncate);
  }

  /** Rolls back what the matching owners had begun, as Postgres does when a client dies. */
  async disconnect(matches) {
    for (const loan of [...this.#loans]) if (matches(loan.owner)) await this.#end(loan, 'rollback');
  }

  async #end(loan, verb) {
    if (!this.#loans.delete(loan)) return;
    await loan.client.query(verb);
    this.#idle.push(loan.client);
  }

  async #run(loan, text, values) {
    const mayWait = !text.startsWith('select') || text.endsWith('for update') || text.includes('pg_advisory');
    if (loan.inTransaction && !this.#loans.has(loan)) {
      loan.client = await this.#connection();
      this.#loans.add(loan);
      await loan.client.query('begin');
    }
    const client = loan.inTransaction ? loan.client : await this.#connection();
    const guarded = loan.inTransaction && mayWait && this.#loans.size > 1;
    if (guarded) await client.query('savepoint attempt');
    try {
      const result = await this.#prepared(client, text, values);
      const writes = !text.startsWith('select');
      loan.wrote ||= writes;
      this.changed ||= writes && !loan.inTransaction;
      return result;
    } catch (error) {
      if (error.code !== LOCK_NOT_AVAILABLE) throw error;
      if (guarded) await client.query('rollback to attempt');
      return BLOCKED;
    } finally {
      if (!loan.inTransaction) this.#idle.push(client);
    }
  }

  /** The production query builder over these connections. `fails` says when a connection should break. */
  databaseOf(owner, scheduler, fails) {
    const connect = async () => {
      const loan = { owner, inTransaction: false, wrote: false };
      const finish = async (verb) => {
        await this.#end(loan, verb);
        this.changed ||= loan.wrote && verb === 'commit';
        scheduler.unblock();
        if (verb === 'commit' && fails()) throw new ConnectionLost('the reply to a commit was lost');
        return { rows: [] };
      };
      const query = async (text, values) => {
        if (text === 'commit' || text === 'rollback') return scheduler.step(owner, () => finish(text));
        if (text === 'begin') {
          loan.inTransaction = true;
          return { rows: [] };
        }
        if (fails()) throw new ConnectionLost('a query was lost');
        return scheduler.step(owner, () => this.#run(loan, this.#rewrite(text), values));
      };
      return { query, release() {} };
    };
    return new Kysely({
      dialect: new PostgresDialect({ pool: { connect, async end() {} } }),
      plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
    });
  }

  async close() {
    await this.disconnect(() => true);
    await Promise.all(this.#idle.splice(0).map((client) => client.end()));
  }
}
