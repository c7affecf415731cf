import type { Bodies } from '../protocol/api/index.ts';
import type { BatchRow, RowBatch, RowState } from '../protocol/row-batch.ts';
import { type CallOptions, type Connection, readBytes } from './connection.ts';
import { sleep } from './sleep.ts';

const POLL_MS = 500;
/** A batch outlives a restart of its server, so following it waits about two minutes for one. */
const POLL_ATTEMPTS = 30;

export class BatchHandle {
  readonly id: string;
  readonly #connection: Connection<'id'>;

  /** @internal */
  constructor(connection: Connection, id: string) {
    this.id = id;
    this.#connection = connection.about(id);
  }

  info(options?: CallOptions): Promise<RowBatch> {
    return this.#connection.call('GET /api/batches/:id', options);
  }

  /** Resolves once the batch has finished or stopped. */
  async wait({ signal, onProgress }: CallOptions & { onProgress?: (batch: RowBatch) => unknown } = {}) {
    for (; ; await sleep(POLL_MS, signal)) {
      const batch = await this.#connection.call('GET /api/batches/:id', { signal, attempts: POLL_ATTEMPTS });
      await onProgress?.(batch);
      if (batch.endedAt) return batch;
    }
  }

  async rows({ signal, state }: CallOptions & { state?: RowState } = {}): Promise<BatchRow[]> {
    const rows: BatchRow[] = [];
    let cursor: string | undefined;
    do {
      const query = { state, cursor, limit: 200 };
      const page = await this.#connection.call('GET /api/batches/:id/rows', { signal, query });
      rows.push(...page.rows);
      cursor = page.next;
    } while (cursor);
    return rows;
  }

  /** Returns the results as a CSV file. */
  results(options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    return this.#connection.read('GET /api/batches/:id/results.csv', readBytes, options);
  }

  stop(options?: CallOptions): Promise<RowBatch> {
    return this.#connection.call('POST /api/batches/:id/stop', options);
  }

  resume(json?: Bodies['POST /api/batches/:id/resume'], options?: CallOptions): Promise<RowBatch> {
    return this.#connection.call('POST /api/batches/:id/resume', { ...options, json });
  }

  /** Runs the failed rows again. Unknown rows are repeated only with `unknown: true`. */
  retry(json?: Bodies['POST /api/batches/:id/retry'], options?: CallOptions): Promise<RowBatch> {
    return this.#connection.call('POST /api/batches/:id/retry', { ...options, json });
  }
}
