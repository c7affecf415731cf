import {
  CompiledQuery,
  type DatabaseConnection,
  type DialectAdapter,
  type Driver,
  PostgresAdapter,
  PostgresDialect,
  PostgresDriver,
  type PostgresPool,
  type TransactionSettings,
} from 'kysely';

// Nothing here outlives its transaction, because a pooler may give each transaction another connection to Postgres.

/** A node that is cut off in the middle of a transaction would otherwise hold its rows until TCP gives up. */
export const LIMIT_IDLING = "set local idle_in_transaction_session_timeout = '20s'";

/** Kysely's lock for migrations belongs to a session, so `migrator.ts` takes one of its own in its place. */
class LocklessAdapter extends PostgresAdapter {
  override async acquireMigrationLock(): Promise<void> {}
  override async releaseMigrationLock(): Promise<void> {}
}

class IdleLimitingDriver extends PostgresDriver {
  override async beginTransaction(connection: DatabaseConnection, settings: TransactionSettings): Promise<void> {
    const isPlain = !settings.isolationLevel && !settings.accessMode;
    if (!isPlain) await super.beginTransaction(connection, settings);
    // The usual case takes one round trip.
    await connection.executeQuery(CompiledQuery.raw(isPlain ? `begin; ${LIMIT_IDLING}` : LIMIT_IDLING));
  }
}

export class PoolerSafeDialect extends PostgresDialect {
  readonly #pool: PostgresPool;
  readonly #isRemote: boolean;

  constructor(pool: PostgresPool, { isRemote }: { isRemote: boolean }) {
    super({ pool });
    this.#pool = pool;
    this.#isRemote = isRemote;
  }

  override createAdapter(): DialectAdapter {
    return new LocklessAdapter();
  }

  override createDriver(): Driver {
    return this.#isRemote ? new IdleLimitingDriver({ pool: this.#pool }) : super.createDriver();
  }
}
