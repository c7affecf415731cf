import type { Answers, Bodies } from '../protocol/api/index.ts';
import type { Job, Run, RunRequest, RunStatus, SavedJob } from '../protocol/job.ts';
import type { CallOptions, Connection } from './connection.ts';

type RunFilter = { status?: RunStatus; cursor?: string; limit?: number } & CallOptions;

export class JobHandle {
  readonly #connection: Connection<'id'>;

  /** @internal */
  constructor(connection: Connection, id: string) {
    this.#connection = connection.about(id);
  }

  info(options?: CallOptions): Promise<Job> {
    return this.#connection.call('GET /api/jobs/:id', options);
  }

  /** Each field that is given is replaced whole. */
  update(json: Bodies['PATCH /api/jobs/:id'], options?: CallOptions): Promise<SavedJob> {
    return this.#connection.call('PATCH /api/jobs/:id', { ...options, json });
  }

  pause(options?: CallOptions): Promise<Job> {
    return this.#connection.call('POST /api/jobs/:id/pause', options);
  }

  resume(options?: CallOptions): Promise<Job> {
    return this.#connection.call('POST /api/jobs/:id/resume', options);
  }

  /** Resolves as soon as the run is waiting for a computer. */
  run(json: RunRequest = {}, options?: CallOptions): Promise<Run> {
    return this.#connection.call('POST /api/jobs/:id/runs', { ...options, json });
  }

  /** Lists the runs, newest first. */
  runs({ signal, ...query }: RunFilter = {}): Promise<Answers['GET /api/jobs/:id/runs']> {
    return this.#connection.call('GET /api/jobs/:id/runs', { query, signal });
  }

  async delete(options?: CallOptions): Promise<void> {
    await this.#connection.call('DELETE /api/jobs/:id', options);
  }
}
