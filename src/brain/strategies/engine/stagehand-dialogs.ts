import { isRecord, parseJson } from '../../../base/json.ts';
import { clip } from '../../../base/text.ts';
import { untrusted } from '../tools/prompt.ts';
import type { Question } from './messages.ts';
import type { Server } from './stagehand-model.ts';

const MAX_REMEMBERED = 5;
const CHOICE: Question['schema'] = {
  type: 'object',
  properties: { accept: { type: 'boolean' }, text: { type: 'string', description: 'What to type into a prompt' } },
  required: ['accept'],
};

interface Dialog {
  type: string;
  message: string;
}

interface Session {
  on(event: 'Page.javascriptDialogOpening', listener: (dialog: Dialog) => void): void;
  send(method: string, params: object): Promise<unknown>;
}

export interface Connection {
  sessions: Map<string, Session>;
  on(event: 'Target.attachedToTarget', listener: (attached: { sessionId: string }) => void): void;
}

/** Has the model answer a page's dialogs, because Stagehand would wait for ever behind one. */
export class Dialogs {
  readonly #server: Server;
  readonly #task: string;
  #answered: string[] = [];

  constructor(server: Server, task: string) {
    this.#server = server;
    this.#task = task;
  }

  watch(connection: Connection): void {
    const watch = (session: Session | undefined): void =>
      session?.on('Page.javascriptDialogOpening', (dialog) => this.#answer(dialog, session));
    for (const session of connection.sessions.values()) watch(session);
    connection.on('Target.attachedToTarget', ({ sessionId }) => watch(connection.sessions.get(sessionId)));
  }

  /** The agent is told of the latest dialogs, as an alert may be all that says why a form was refused. */
  addTo(prompt: Question['prompt']): Question['prompt'] {
    if (this.#answered.length === 0) return prompt;
    const text = `Dialogs that the page has opened:\n${untrusted(this.#answered.join('\n'))}`;
    return [...prompt, { role: 'user', content: [{ type: 'text', text }] }];
  }

  async #answer({ type, message }: Dialog, session: Session): Promise<void> {
    const inWords = `${type}: ${clip(message, 1000)}`;
    const choice = type === 'alert' ? { accept: true } : await this.#choose(inWords);
    const outcome = `${inWords} (${choice.accept ? 'accepted' : 'dismissed'})`;
    this.#answered = [...this.#answered, outcome].slice(-MAX_REMEMBERED);
    await session.send('Page.handleJavaScriptDialog', choice);
  }

  async #choose(dialog: string): Promise<{ accept: boolean; promptText?: string }> {
    const question = 'While you were doing this, the page opened a dialog. Accept it only if the task calls for that.';
    const text = `${this.#task}\n\n${question}\n${untrusted(dialog)}`;
    const prompt: Question['prompt'] = [{ role: 'user', content: [{ type: 'text', text }] }];
    const [part] = await this.#server.ask({ purpose: 'detail', prompt, schema: CHOICE });
    const choice = part?.type === 'text' && parseJson(part.text);
    if (!isRecord(choice) || choice.accept !== true) return { accept: false };
    return { accept: true, promptText: typeof choice.text === 'string' ? choice.text : undefined };
  }
}
