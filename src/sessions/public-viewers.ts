import type { Dependencies } from './dependencies.ts';

const RECHECK_MS = 1000;

/** Tracks viewers who may watch only because a session is public. It polls, because another node may unpublish it. */
export class PublicViewers {
  readonly #deps: Pick<Dependencies, 'db' | 'logger'>;
  readonly #viewers = new Set<{ sessionId: string; cutOff(): void }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(deps: Pick<Dependencies, 'db' | 'logger'>) {
    this.#deps = deps;
  }

  /** Calls `cutOff` once the session is private. Returns a function that stops watching for that. */
  onUnpublished(sessionId: string, cutOff: () => void): () => void {
    const viewer = { sessionId, cutOff };
    const warn = (err: unknown): void =>
      this.#deps.logger.warn({ err }, 'could not see which sessions are still public');
    this.#viewers.add(viewer);
    this.#timer ??= setInterval(() => this.recheck().catch(warn), RECHECK_MS).unref();
    return () => {
      this.#viewers.delete(viewer);
      if (this.#viewers.size > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    };
  }

  async recheck(): Promise<void> {
    const ids = [...new Set([...this.#viewers].map(({ sessionId }) => sessionId))];
    if (ids.length === 0) return;
    const query = this.#deps.db.selectFrom('sessions').select('id').where('visibility', '=', 'private');
    const hidden = new Set((await query.where('id', 'in', ids).execute()).map(({ id }) => id));
    for (const { sessionId, cutOff } of this.#viewers) if (hidden.has(sessionId)) cutOff();
  }
}
