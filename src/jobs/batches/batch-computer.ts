import { getAccount } from '../../accounts/accounts.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { MAX_FILES, MAX_TOTAL_FILE_BYTES } from '../../protocol/file.ts';
import type { BrainFactory } from '../../sessions/brain-host.ts';
import { type HireDependencies, startHire, verifyHire } from '../../sessions/hire.ts';
import type { OpenSession } from '../../sessions/open-session.ts';
import type { Spending } from './spending.ts';
import { COMPUTER_AGE_S, type Terms, toHireRequest } from './terms.ts';

/** A computer is replaced between two rows at half of a session's limits, so that no row meets one. */
const WORN_AT = { events: 50_000, logBytes: 32 * 2 ** 20, files: MAX_FILES / 2, fileBytes: MAX_TOTAL_FILE_BYTES / 2 };

/** One of a batch's computers: an ordinary session of its account's, which does one row after another. */
export class BatchComputer {
  readonly session: OpenSession;
  readonly createBrain: BrainFactory;
  /** Whether a row has begun on it. */
  isUsed = false;
  readonly #deps: HireDependencies;
  readonly #spending: Spending;
  #hasFailedRow = false;

  private constructor(deps: HireDependencies, spending: Spending, session: OpenSession) {
    this.#deps = deps;
    this.#spending = spending;
    this.session = session;
    this.createBrain = session.hire.createBrain;
  }

  static async hire(
    deps: HireDependencies,
    { id, name, accountId, terms }: { id: string; name: string; accountId: string; terms: Terms },
    spending: Spending,
  ): Promise<BatchComputer> {
    const account = await getAccount(deps.db, accountId);
    const hire = await verifyHire(deps, toHireRequest(terms, name), { account, agentId: null });
    await spending.settle();
    const verified = spending.limit(hire.verified, hire.order.listing.price.usd);
    const noInstructions = 'This computer works through a batch, and takes no instructions.';
    const { session } = await startHire(deps, { ...hire, verified }, { brain: undefined, noInstructions, partOf: id });
    // A hire is answered early when its payment's outcome has to be waited for.
    if (!session.record.startedAt)
      for await (const _ of session.log.follow(0, session.signal)) if (session.record.startedAt) break;
    if (session.record.startedAt) return new BatchComputer(deps, spending, session);
    throw new AgentComputerError('start_failed', session.ending?.error?.message ?? 'The computer did not start.');
  }

  noteFailedRow(): void {
    this.#hasFailedRow = true;
  }

  async isWorn(): Promise<boolean> {
    const { record, log, brain } = this.session;
    const files = await this.session.files.list();
    return (
      this.isUsed &&
      (this.#deps.clock.now() - (record.startedAt?.getTime() ?? 0) > COMPUTER_AGE_S * 1000 ||
        brain.isHalfFull ||
        log.size > WORN_AT.events ||
        log.bytes > WORN_AT.logBytes ||
        files.length > WORN_AT.files ||
        files.reduce((sum, { size }) => sum + size, 0) > WORN_AT.fileBytes)
    );
  }

  /** Whether the cap covers this much more time. A row that the cap cut off after its submit would be unknown. */
  async affords(ms: number): Promise<boolean> {
    const { clock, minuteMs, billing } = this.#deps;
    const { id, paidUntil } = this.session.record;
    const unpaidMs = clock.now() + ms - (paidUntil?.getTime() ?? 0);
    if (unpaidMs <= 0) return true;
    const billed = (await billing.totals([id])).get(id)?.minutesBilled ?? 0;
    return this.#spending.setAside(id, billed + Math.ceil(unpaidMs / minuteMs));
  }

  /** Resolves once its receipt is signed, and its login saved. */
  async close(cause: 'finished' | 'stopped' | 'shutdown'): Promise<void> {
    await this.#deps.sessions.end(this.session.record.id, { cause, hasFailedWork: this.#hasFailedRow });
    await this.#spending.settle();
  }
}
