import { AgentComputerError, hasCode, messageOf } from '../../../base/errors.ts';
import type { Control, RawInputChannel } from '../../../ports/control.ts';
import type { Actor } from '../../../protocol/control.ts';
import type { InputReply, InputRequest, Problem } from '../../../protocol/input.ts';

const MAX_ACTIONS_UNDER_WAY = 20;

interface Held {
  fence: number;
  input: RawInputChannel;
  isHandingBack?: boolean;
}

export function toProblem(error: unknown): Problem {
  return { error: error instanceof AgentComputerError ? error.code : 'action_failed', message: messageOf(error) };
}

/** One person on the input socket, who may take and release control any number of times. */
export class PersonLink {
  readonly #control: Control;
  readonly #person: Actor;
  readonly #take: () => Promise<number>;
  readonly #reply: (reply: InputReply) => void;
  #held: Held | undefined;
  #actions = 0;

  constructor(control: Control, person: Actor, take: () => Promise<number>, reply: (reply: InputReply) => void) {
    this.#control = control;
    this.#person = person;
    this.#take = take;
    this.#reply = reply;
  }

  /** Resumes a grant of control from an earlier socket, or from `POST .../control`. */
  resume(fence: number): void {
    try {
      this.#hold(fence);
    } catch (error) {
      this.#reply({ type: 'released', problem: toProblem(error) });
    }
  }

  renew(): void {
    if (this.#held) this.#control.renew(this.#person, this.#held.fence);
  }

  /** The grant itself stays until it expires, so that a new socket can resume it. */
  close(): void {
    this.#held = undefined;
  }

  async handle(request: InputRequest): Promise<void> {
    try {
      await this.#handle(request);
    } catch (error) {
      const problem = toProblem(error);
      this.#reply(request.type === 'action' ? { type: 'done', id: request.id, problem } : { type: 'problem', problem });
    }
  }

  async #handle(request: InputRequest): Promise<void> {
    if (request.type === 'take') {
      this.#held = undefined;
      return this.#hold(await this.#take());
    }
    const held = this.#held;
    if (!held) throw new AgentComputerError('stale_fence', 'You do not hold control. Send {"type": "take"} first.');
    switch (request.type) {
      case 'release':
        held.isHandingBack = true;
        await this.#control.handBack(this.#person, held.fence);
        return this.#reply({ type: 'released' });
      case 'copy':
        return this.#reply({ type: 'clipboard', text: await held.input.copy(request.cut ?? false) });
      case 'action':
        return this.#begin(held, request);
      default:
        return held.input.send(request).catch((error: unknown) => {
          // The loss of control has its own reply.
          if (!hasCode(error, 'stale_fence')) throw error;
        });
    }
  }

  /** The action is not awaited, so that a slow page holds up neither the mouse nor the hand-back. */
  #begin({ fence }: Held, { id, action }: Extract<InputRequest, { type: 'action' }>): void {
    if (this.#actions >= MAX_ACTIONS_UNDER_WAY) {
      throw new AgentComputerError('rate_limited', `${MAX_ACTIONS_UNDER_WAY} actions are under way. Wait for "done".`);
    }
    this.#actions++;
    const done = (problem?: Problem): void => {
      this.#actions--;
      this.#reply({ type: 'done', id, problem });
    };
    const acting = this.#control.person(this.#person, fence).act(action);
    acting.then(
      () => done(),
      (error: unknown) => done(toProblem(error)),
    );
  }

  #hold(fence: number): void {
    const held: Held = { fence, input: this.#control.openRawInput(this.#person, fence) };
    this.#held = held;
    held.input.lost.addEventListener('abort', () => {
      if (this.#held !== held) return;
      this.#held = undefined;
      if (!held.isHandingBack) this.#reply({ type: 'released', problem: toProblem(held.input.lost.reason) });
    });
    this.#reply({ type: 'granted', fence });
    this.#sendViews(held).catch((error: unknown) => this.#reply({ type: 'problem', problem: toProblem(error) }));
  }

  async #sendViews(held: Held): Promise<void> {
    for await (const view of held.input.views()) {
      if (this.#held !== held) return;
      this.#reply({ type: 'view', ...view });
    }
  }
}
