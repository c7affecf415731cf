import type { Action } from '../../protocol/action.ts';
import type { InputHello, InputReply, InputRequest, PersonView, RawInput } from '../../protocol/input.ts';
import { Emitter } from './emitter.ts';
import { type Problem, problemOf, type SessionApi } from './session-api.ts';

// The server's limits are repeated here, because the protocol's modules would bring zod along.
export const MAX_FILE_BYTES = 100 * 1024 * 1024;
export const MAX_PASTE_CHARS = 100_000;
const MAX_FILES = 20;

/** With this much unsent, moves are dropped, so that a click does not wait behind them. */
const MAX_BUFFERED_BYTES = 4096;
const MAX_RESUMES = 12;
const RESUME_MS = 1000;
const ANSWER_MS = 15_000;

/** While `resuming`, the socket has dropped and no input is sent. The server keeps the grant for a short while. */
export type TakeoverStatus = 'idle' | 'taking' | 'holding' | 'resuming';

/** Holds the computer for a person. No method throws: whatever goes wrong is a `problem` event. */
export class Takeover extends Emitter<{ change: []; problem: [Problem] }> {
  status: TakeoverStatus = 'idle';
  /** While control is held, this has the tabs and any dialog or file chooser. */
  page: PersonView | undefined;
  readonly #api: SessionApi;
  readonly #actions = new Map<number, (isDone: boolean) => void>();
  #copies: ((text: string) => void)[] = [];
  #socket: WebSocket | undefined;
  #fence: number | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #resumes = 0;
  #lastId = 0;

  /** @internal */
  constructor(api: SessionApi) {
    super();
    this.#api = api;
  }

  take(): void {
    if (this.status !== 'idle') return;
    this.#setStatus('taking');
    this.#connect();
  }

  /** Hands control back, and closes the socket. */
  release(): void {
    if (this.status === 'idle') return;
    const { connection } = this.#api;
    const query = { fence: this.#fence };
    // If this request fails too, the server ends the grant when it expires.
    if (this.status === 'resuming') connection.call('DELETE /api/sessions/:id/control', { query }).catch(console.debug);
    else if (this.#socket?.readyState === WebSocket.OPEN) this.#write({ type: 'release' });
    this.#end();
  }

  send(input: RawInput): void {
    if (this.status !== 'holding') return;
    if (input.type === 'move' && (this.#socket?.bufferedAmount ?? 0) > MAX_BUFFERED_BYTES) return;
    if ('text' in input && input.text.length > MAX_PASTE_CHARS) {
      this.report({ code: 'too_large', message: 'That text is too long: the limit is 100,000 characters.' });
    } else this.#write(input);
  }

  /** Navigates, switches tabs or answers a dialog. Resolves with whether it worked. */
  async act(action: Action): Promise<boolean> {
    if (this.status !== 'holding') return false;
    const id = ++this.#lastId;
    this.#write({ type: 'action', id, action });
    return new Promise((resolve) => this.#actions.set(id, resolve));
  }

  /** Returns the text that is selected on the computer. @internal */
  async copy(cut = false): Promise<string> {
    if (this.status !== 'holding') return '';
    this.#write({ type: 'copy', cut });
    return new Promise((resolve) => this.#copies.push(resolve));
  }

  /** Answers the page's file chooser. A file whose name is taken gets a number. */
  async upload(files: File[], signal?: AbortSignal): Promise<boolean> {
    const large = files.find((file) => file.size > MAX_FILE_BYTES);
    if (large || files.length > MAX_FILES) {
      const message = large ? `${large.name} is over the limit of 100 MB.` : `Choose at most ${MAX_FILES} files.`;
      this.report({ code: 'too_large', message });
      return false;
    }
    const names: string[] = [];
    try {
      for (const body of files) {
        const input = { name: body.name, body, query: { fence: this.#fence, ifExists: 'rename' }, signal };
        names.push((await this.#api.connection.call('PUT /api/sessions/:id/files/:name+', input)).name);
      }
    } catch (error) {
      if (!signal?.aborted) this.report(problemOf(error));
      return false;
    }
    return this.act({ type: 'upload', files: names });
  }

  /** Passes a problem to whoever shows them. @internal */
  report(problem: Problem): void {
    this.emit('problem', problem);
  }

  #connect(): void {
    const socket = new WebSocket(this.#api.url('/input').replace(/^http/, 'ws'));
    this.#socket = socket;
    this.#timer = setTimeout(() => this.#onDrop(), ANSWER_MS);
    socket.onopen = () => this.#write({ token: this.#api.address.token || undefined, fence: this.#fence });
    socket.onmessage = ({ data }) => this.#onReply(JSON.parse(data));
    socket.onclose = () => this.#onDrop();
  }

  #write(message: InputRequest | InputHello): void {
    this.#socket?.send(JSON.stringify(message));
  }

  #onReply(reply: InputReply): void {
    const given = 'problem' in reply ? reply.problem : undefined;
    const problem = given && { code: given.error, message: given.message };
    if (reply.type === 'ready' && this.status === 'taking') this.#write({ type: 'take' });
    if (reply.type === 'granted') {
      clearTimeout(this.#timer);
      this.#fence = reply.fence;
      this.#resumes = 0;
      this.#setStatus('holding');
    }
    if (reply.type === 'view') {
      this.page = reply;
      this.emit('change');
    }
    if (reply.type === 'clipboard') this.#copies.shift()?.(reply.text);
    if (reply.type === 'done') {
      this.#actions.get(reply.id)?.(!problem);
      this.#actions.delete(reply.id);
    }
    // A copy that fails is answered with a problem alone, and later answers must not go to it.
    if (reply.type === 'problem') this.#copies.shift()?.('');
    if (reply.type === 'released' || (reply.type === 'problem' && this.status !== 'holding')) this.#end();
    if (problem && problem.code !== 'session_ended' && problem.code !== 'dialog_open') this.report(problem);
  }

  #onDrop(): void {
    if (this.#fence === undefined || ++this.#resumes > MAX_RESUMES) {
      this.#end();
      this.report({ code: 'unreachable', message: 'The connection for your input was lost. Take over again.' });
      return;
    }
    this.#closeSocket();
    this.#setStatus('resuming');
    this.#timer = setTimeout(() => this.#connect(), this.#resumes === 1 ? 0 : RESUME_MS);
  }

  #closeSocket(): void {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = undefined;
    for (const resolve of this.#actions.values()) resolve(false);
    for (const resolve of this.#copies) resolve('');
    this.#actions.clear();
    this.#copies = [];
  }

  #end(): void {
    this.#closeSocket();
    this.#fence = undefined;
    this.#resumes = 0;
    this.page = undefined;
    this.#setStatus('idle');
  }

  #setStatus(status: TakeoverStatus): void {
    this.status = status;
    this.emit('change');
  }
}
