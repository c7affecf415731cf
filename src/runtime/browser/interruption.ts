import { AgentComputerError } from '../../base/errors.ts';

const MESSAGES = {
  dialog: 'A dialog is open. Answer it with the dialog action.',
  navigating: 'The tab is still waiting for its next page. Wait, or navigate elsewhere.',
  crashed: 'This tab has crashed. Reload it, or navigate elsewhere.',
  closed: 'The tab has closed. Observe again.',
  busy: 'The page does not answer: a script is keeping it busy. Wait, reload it or close the tab.',
};

export type InterruptionCause = keyof typeof MESSAGES;

export class Interruption extends AgentComputerError {
  readonly by: InterruptionCause;

  constructor(by: InterruptionCause) {
    super(by === 'dialog' ? 'dialog_open' : 'action_failed', MESSAGES[by]);
    this.by = by;
  }
}

export function failure(message: string): AgentComputerError {
  return new AgentComputerError('action_failed', message);
}

/** The page replaced or reused an element after it was located. Its pointer may still find the right one. */
export class Redrawn extends AgentComputerError {
  constructor(message: string) {
    super('action_failed', message);
  }
}
