import { systemClock } from '../../../base/clock.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { Files } from '../../../ports/files.ts';
import type { Trace } from '../../../protocol/trace.ts';
import type { ActionHandlers, ActionRun } from '../../gate/surface.ts';
import type { EgressProxy } from '../../sandbox/egress/egress-proxy.ts';
import type { Browser } from '../browser.ts';
import { CdpError } from '../cdp/connection.ts';
import type { Input } from '../input.ts';
import { Interruption } from '../interruption.ts';
import type { Scrub } from '../observation/element-text.ts';
import type { Observer } from '../observation/observer.ts';
import type { PageView } from '../observation/page-view.ts';
import type { PageDocument } from '../page-document.ts';
import type { EmbeddedDocuments } from '../printing/embedded-documents.ts';
import type { Printer } from '../printing/printer.ts';
import type { Tab } from '../tab.ts';
import type { Transfers } from '../transfers.ts';

const POLL_MS = 15;
/** A frame that is out of sight draws nothing, however long it is waited for. */
const FRAMES_MS = 500;

export interface BrowserContext {
  browser: Browser;
  input: Input;
  observer: Observer;
  files: Files;
  transfers: Transfers;
  printer: Printer;
  embedded: EmbeddedDocuments;
  egress: EgressProxy;
  vault: SecretVault;
  scrub: Scrub;
}

export interface Baseline {
  time: number;
  view: PageView | undefined;
  /** Every document that has been asked to note its changes. */
  documents: Promise<PageDocument | undefined>[];
}

export interface ActionContext extends BrowserContext {
  tab: Tab;
  run: ActionRun;
  /** The documents whose reaction is waited for after the input. */
  watched: Set<PageDocument>;
  /** Set by `watch`, before the first input. What the action changed is measured from here. */
  baseline?: Baseline;
  /** Set if a click was stopped in one frame for a value that was typed in another. */
  hasStoppedClick?: boolean;
  /** These run once the page has reacted, and throw if it has not kept what the action did. */
  checks: (() => Promise<void>)[];
  /** How a later run can find the elements that the action uses. */
  sighted: Pick<Trace, 'at' | 'dropAt'>;
  /** Suspends screenshots and frames until the action is over. */
  holdPictures(): void;
}

export interface HandlerOptions {
  /** The action also works while the tab is crashed, busy or waiting for its next page. */
  needsNoPage?: boolean;
  /** The page's scripts hear of the action only with the next frame, so the wait for its effects lasts that long. */
  waitsForFrame?: boolean;
  /** The handler waits for the action's effects, and the surface does not. */
  waitsForOwnEffects?: boolean;
}

export type BrowserHandlers = ActionHandlers<'browser', ActionContext, HandlerOptions>;

export function ask<T>({ tab, run }: ActionContext, work: Promise<T>): Promise<T> {
  return tab.ask(work, run.signal);
}

/** Like `ask`, but resolves with undefined if the input has made the page navigate, close or open a dialog. */
export function askIfThere<T>(act: ActionContext, work: Promise<T>, timeoutMs?: number): Promise<T | undefined> {
  return act.tab.ask(work, act.run.signal, timeoutMs).catch((error: unknown) => {
    if (error instanceof Interruption || error instanceof CdpError) return undefined;
    throw error;
  });
}

/** Asks again and again until the answer is yes or the time is up, and returns the last answer. */
export async function eventually(act: ActionContext, ms: number, isSo: () => Promise<boolean>): Promise<boolean> {
  const deadline = performance.now() + ms;
  for (;;) {
    // The time is read first, so that a slow answer from before the deadline is not the last.
    const isLast = performance.now() >= deadline;
    if (await isSo()) return true;
    if (isLast) return false;
    await systemClock.sleep(POLL_MS, act.run.signal);
  }
}

export async function waitForFrames(act: ActionContext, document: PageDocument, frames: number): Promise<void> {
  const count = (): Promise<number | undefined> => askIfThere(act, document.call('countFrames'));
  const last = ((await count()) ?? 0) + frames;
  await eventually(act, FRAMES_MS, async () => ((await count()) ?? last) >= last);
}

/** Call this before sending input to a document. Whatever the document does from then on counts as its reaction. */
export async function watch(act: ActionContext, document: PageDocument): Promise<void> {
  const fresh = [document, document.owner && (await ask(act, act.tab.mainDocument()))];
  const unwatched = fresh.filter((each) => each !== undefined).filter((each) => !act.watched.has(each));
  for (const each of unwatched) act.watched.add(each);
  const noting = unwatched.map((each) => each.call('noteChanges'));
  act.baseline ??= { time: performance.now(), view: act.observer.latest?.view, documents: noteChangesElsewhere(act) };
  await ask(act, Promise.all([...noting, ...unwatched.map((each) => each.call('activity'))]));
}

/** An input may change any frame. These are not waited for, because one of them may be stuck. */
function noteChangesElsewhere({ tab, watched }: ActionContext): Baseline['documents'] {
  const note = async (document: PageDocument): Promise<PageDocument> => {
    if (!watched.has(document)) await document.call('noteChanges');
    return document;
  };
  return tab.openDocuments().map((opening) => opening.then(note).catch(ignoreError('watching a frame')));
}
