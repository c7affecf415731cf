import { hasCode, messageOf } from '../../base/errors.ts';
import { redactAddressesDeep } from '../../guard/redact-addresses.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { ComputerEvent } from '../../ports/computer.ts';
import { definitionOf } from '../../protocol/action.ts';
import type { Actor } from '../../protocol/control.ts';
import type { ActionRun } from './surface.ts';
import type { TakeoverPrivacy } from './takeover-privacy.ts';
import { withoutQuotes } from './trace-privacy.ts';

export class ActionLog {
  readonly #vault: SecretVault;
  readonly #privacy: TakeoverPrivacy;
  readonly #emit: (event: ComputerEvent) => void;
  #lastPersonSummary: string | undefined;

  constructor(vault: SecretVault, privacy: TakeoverPrivacy, emit: (event: ComputerEvent) => void) {
    this.#vault = vault;
    this.#privacy = privacy;
    this.#emit = emit;
  }

  async record(run: ActionRun, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#log(run, run.isDelivered ? undefined : reasonOf(error));
      throw error;
    }
    this.#log(run, undefined);
  }

  /** Logs a run of key presses as one event, because their number would reveal the length of a password. */
  recordPersonInput(actor: Actor, summary: string | null, ok = true): void {
    if (!summary || (ok && summary === this.#lastPersonSummary)) return;
    this.#lastPersonSummary = ok ? summary : undefined;
    this.#emit({ kind: 'action', actor, summary, ok });
  }

  resetPersonInput(): void {
    this.#lastPersonSummary = undefined;
  }

  #log({ actor, durable, point, problems = [], trace }: ActionRun, error: string | undefined): void {
    const ok = error === undefined;
    const { personSummary, summarize } = definitionOf(durable.type);
    if (actor.kind === 'person') {
      this.recordPersonInput(actor, personSummary, ok);
      return;
    }
    if ('url' in durable && durable.url) this.#privacy.noteLoggedAddress(durable.url);
    // Secrets are removed before summarising, because the summary clips text and a clipped secret cannot be recognised.
    const action = this.#clean(durable);
    // A page may quote what a person typed into it at any later time.
    const isQuoted = !this.#privacy.hasHadTakeover;
    const pageErrors = problems.map(({ label, detail }) => (isQuoted ? `${label}: ${detail}` : label));
    const details = { ...(!ok && { error }), ...(point && { point }), ...(pageErrors.length > 0 && { pageErrors }) };
    const kept = ok && trace && { trace: this.#clean(isQuoted ? trace : withoutQuotes(trace)) };
    this.#emit({ kind: 'action', actor, action, summary: summarize(action), ok, ...details, ...kept });
  }

  #clean<T>(value: T): T {
    return redactAddressesDeep(this.#vault.scrubDeep(this.#privacy.conceal(value)));
  }
}

function reasonOf(error: unknown): string {
  if (!hasCode(error, 'control_held')) return messageOf(error);
  const isPerson = (error.detail?.holder as Actor | undefined)?.kind === 'person';
  return `${isPerson ? 'A person took over' : 'Control changed hands'} before this was done.`;
}
