import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { withDefaultDomains } from '../../guard/secret-domains.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { ActionOf } from '../../protocol/action.ts';
import type { NeedsHuman } from '../../protocol/control.ts';
import type { DeliveredReply, Reply } from '../../protocol/reply.ts';
import type { Gate } from './gate.ts';

const DEFAULT_TIMEOUT_S = 300;
const DEFAULT_SECRET_NAME = 'CODE';

interface Request {
  reason: string;
  name: string | undefined;
  reply?: DeliveredReply;
}

/** Tracks the open `ask_human` requests. One hand-back, or one reply, answers them all. */
export class HelpRequests {
  readonly #gate: Gate;
  readonly #vault: SecretVault;
  readonly #onChange: () => void;
  readonly #open = new Set<Request>();
  readonly #repliedNames = new Set<string>();

  constructor(gate: Gate, vault: SecretVault, onChange: () => void) {
    this.#gate = gate;
    this.#vault = vault;
    this.#onChange = onChange;
  }

  current(): NeedsHuman | null {
    const request = [...this.#open].at(-1);
    return request ? { reason: request.reason } : null;
  }

  /** Resolves with the reply, or with nothing after a hand-back. */
  async ask(action: ActionOf<'ask_human'>, signal: AbortSignal): Promise<DeliveredReply | undefined> {
    const { reason, name, timeoutS = DEFAULT_TIMEOUT_S } = action;
    const request: Request = { reason, name };
    const isAnswered = (): boolean => !this.#open.has(request);
    this.#open.add(request);
    this.#onChange();
    try {
      await this.#gate.changes.until(isAnswered, timeoutS * 1000, signal);
      // A person who has taken over is waited for, however long they need, and even if they have replied.
      const hasLeft = (): boolean => (isAnswered() && !request.reply) || this.#gate.holder()?.span !== 'person';
      await this.#gate.changes.until(hasLeft, Number.POSITIVE_INFINITY, signal);
      if (isAnswered()) return request.reply;
      throw new AgentComputerError('human_timeout', `No person took over and handed back within ${timeoutS} s.`);
    } finally {
      if (this.#open.delete(request)) this.#onChange();
    }
  }

  /** Call this just before the person leaves the gate. Their leaving is what wakes the waiting `ask` calls. */
  answer(): void {
    this.#open.clear();
  }

  /** `pageUrl` is that of the page that is open, to whose site a secret is bound. */
  reply({ text, secret }: Reply, pageUrl: string | undefined): DeliveredReply {
    const newest = [...this.#open].at(-1);
    if (!newest) throw new AgentComputerError('conflict', 'Nothing in this session is waiting for a reply.');
    const kept = secret === undefined ? undefined : this.#keepSecret(newest.name, secret, pageUrl);
    const reply = { ...(text?.trim() && { text: this.#vault.scrub(text.trim()) }), ...(kept && { secret: kept }) };
    for (const request of this.#open) request.reply = reply;
    this.#open.clear();
    this.#onChange();
    return reply;
  }

  #keepSecret(wantedName: string | undefined, value: string, pageUrl: string | undefined): DeliveredReply['secret'] {
    if (pageUrl === undefined)
      throw invalidField(
        'secret',
        'a desktop cannot keep a code to one site or out of pictures. Take over and type it.',
      );
    if (!/^https?:/.test(pageUrl)) throw invalidField('secret', 'no site is open, so there is nowhere to type it.');
    const name = wantedName ?? this.#findFreeName();
    const secrets = withDefaultDomains({ [name]: { value } }, [pageUrl]);
    this.#vault.add(secrets);
    this.#repliedNames.add(name);
    return { name, domains: secrets[name]?.domains ?? [] };
  }

  /** A second code replaces the first, but never one of the hirer's own secrets. */
  #findFreeName(): string {
    const taken = this.#vault.names().filter((name) => !this.#repliedNames.has(name));
    let name = DEFAULT_SECRET_NAME;
    for (let number = 2; taken.includes(name); number++) name = `${DEFAULT_SECRET_NAME}_${number}`;
    return name;
  }
}
