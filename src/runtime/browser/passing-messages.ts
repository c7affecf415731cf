import { ignoreError } from '../../base/ignored-errors.ts';
import { clip } from '../../base/text.ts';
import { within } from '../../base/waiting.ts';
import type { CdpSession } from './cdp/connection.ts';
import type { Scrub } from './observation/element-text.ts';
import type { PageView } from './observation/page-view.ts';
import { seenPartOf, wordsOf } from './observation/rows.ts';
import { essenceOf } from './observation/wording.ts';
import { WORLD_NAME } from './page/kit.ts';
import type { PageMessage } from './page/reading.ts';
import type { PageDocument } from './page-document.ts';

const BINDING = 'agentComputerMessage';
const MAX_KEPT = 100;
const MAX_WATCHED = 200;
const MAX_TOLD = 10;
const MAX_TOLD_CHARS = 200;
/** A shorter text counts as shown only where it stands alone: "Saved" is not shown by "Saved searches". */
const MIN_RUN_CHARS = 20;
/** A page that was just read is only busy, so it is given longer to answer than one that could not be. */
const ANSWER_MS = { read: 3000, unread: 500 };
/** A sign of work in progress says nothing once the work is over. */
const PROGRESS = /^(loading|please wait)\b|^[\p{L} ]{1,30}(…|\.\.\.)$/iu;

interface ViewTexts {
  parts: Set<string>;
  whole: string;
}

interface Kept extends PageMessage {
  document: PageDocument;
}

/** Keeps the messages that pages show, and tells of those that were gone before any answer could show them. */
export class PassingMessages {
  readonly #scrub: Scrub;
  readonly #sessions = new WeakSet<CdpSession>();
  /** The documents that are listened to, by the token that their messages carry. */
  readonly #watched = new Map<number, PageDocument>();
  /** The reading behind the last observation. Its texts are worked out only if a message comes. */
  #observed: { view: PageView; texts?: ViewTexts } | undefined;
  #kept: Kept[] = [];
  #lastToken = 0;
  #isIgnoring = false;

  constructor(scrub: Scrub) {
    this.#scrub = scrub;
  }

  /** Listens to the documents of the last observation. It is not waited for, and a document that is known costs nothing. */
  listen(): void {
    for (const [token, { isGone }] of this.#watched) if (isGone) this.#watched.delete(token);
    const known = new Set(this.#watched.values());
    for (const document of new Set(this.#observed?.view.readings.keys())) {
      if (!known.has(document) && !document.isGone && this.#watched.size < MAX_WATCHED) this.#listenTo(document);
    }
  }

  /** Ignores new messages, and those that are on their way, until `listen` is called again. */
  pause(): void {
    this.#watched.clear();
  }

  /** Ignores the messages that arrive during this work. */
  async ignoreDuring<T>(work: Promise<T>): Promise<T> {
    this.#isIgnoring = true;
    try {
      return await work;
    } finally {
      this.#isIgnoring = false;
    }
  }

  forget(): void {
    this.pause();
    this.#kept = [];
  }

  /** Call this with each observation's reading. Returns a sentence about the messages that have gone, if any have. */
  async take(view: PageView | undefined): Promise<string | undefined> {
    this.#observed = view && { view };
    const kept = this.#kept.splice(0);
    const documents = [...new Set(kept.map(({ document }) => document))];
    const answerMs = view ? ANSWER_MS.read : ANSWER_MS.unread;
    const shown = new Set((await Promise.all(documents.map((each) => stillShownIn(each, kept, answerMs)))).flat());
    const gone = kept.filter((each) => !shown.has(each) && !this.#isInView(each.text));
    // A count that ran down is told once, as it last stood.
    const distinct = [
      ...new Map(
        gone.map((each) => [each.isMarked && each.isNew ? each.text : each.text.replace(/\d+/g, '0'), each]),
      ).values(),
    ];
    const whole = distinct.filter(
      (one) => !distinct.some((other) => other !== one && other.id === one.id && other.text.includes(one.text)),
    );
    const told = chooseTelling(whole);
    if (told.length === 0) return undefined;
    const quoted = told.map(({ text }) => JSON.stringify(clip(this.#scrub(text), MAX_TOLD_CHARS)));
    const rest = whole.length > told.length ? ` and ${whole.length - told.length} more` : '';
    return `Shown for a moment, and gone now: ${quoted.join(', ')}${rest}.`;
  }

  #listenTo(document: PageDocument): void {
    const { session } = document;
    if (!this.#sessions.has(session)) {
      this.#sessions.add(session);
      session.on(
        'Runtime.bindingCalled',
        ({ name, payload }) => name === BINDING && this.#receive(JSON.parse(payload)),
      );
    }
    this.#watched.set(++this.#lastToken, document);
    // The binding exists only in our own world, so the page cannot call it.
    session.post('Runtime.addBinding', { name: BINDING, executionContextName: WORLD_NAME });
    document.call('watchMessages', BINDING, this.#lastToken).catch(ignoreError('listening for messages'));
  }

  #receive({ token, message }: { token: number; message: PageMessage }): void {
    const document = this.#watched.get(token);
    if (!document || this.#isIgnoring || PROGRESS.test(message.text)) return;
    // What was only restyled or redrawn has been shown already.
    if (!(message.isMarked && message.isNew) && this.#isInView(message.text)) return;
    this.#kept.push({ ...message, document });
    if (this.#kept.length > MAX_KEPT)
      this.#kept.splice(
        Math.max(
          0,
          this.#kept.findIndex(({ isMarked }) => !isMarked),
        ),
        1,
      );
  }

  #isInView(text: string): boolean {
    if (!this.#observed) return false;
    this.#observed.texts ??= textsOf(this.#observed.view);
    const { texts } = this.#observed;
    const essence = essenceOf(text);
    return texts.parts.has(essence) || (essence.length >= MIN_RUN_CHARS && texts.whole.includes(essence));
  }
}

/** Of too many messages, those that begin unlike the rest are told, such as the one failure among many successes. */
function chooseTelling(messages: Kept[]): Kept[] {
  const startOf = ({ text }: Kept): string => text.replace(/\d+/g, '0').split(' ', 2).join(' ');
  const rankOf = (one: Kept): number =>
    (one.isMarked ? 0 : MAX_KEPT) + messages.filter((other) => startOf(other) === startOf(one)).length;
  const chosen = messages
    .toReversed()
    .toSorted((one, other) => rankOf(one) - rankOf(other))
    .slice(0, MAX_TOLD);
  return messages.filter((each) => chosen.includes(each));
}

function textsOf({ lines }: PageView): ViewTexts {
  const seen = lines.map(seenPartOf);
  const whole = seen.map((line) => essenceOf(wordsOf(line, (text) => text)));
  const parts = seen
    .flatMap((line) => line.parts)
    .map((part) => (typeof part === 'string' ? part : part.value || part.name));
  return { parts: new Set([...whole, ...parts.map(essenceOf)]), whole: whole.join('') };
}

/** A document that does not answer may still show its messages. One that has gone shows none. */
async function stillShownIn(document: PageDocument, kept: Kept[], answerMs: number): Promise<Kept[]> {
  const own = kept.filter((each) => each.document === document);
  const messages = own.map(({ document: _document, ...message }) => message);
  const asking = document.isGone ? Promise.resolve([]) : document.call('stillShown', messages).catch(() => []);
  const answer = await within<boolean[]>(asking, answerMs);
  return answer ? own.filter((_, index) => answer.value[index]) : own;
}
