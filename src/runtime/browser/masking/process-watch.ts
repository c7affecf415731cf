import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { within } from '../../../base/waiting.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { CdpSession } from '../cdp/connection.ts';
import { failure } from '../interruption.ts';
import { WORLD_NAME } from '../page/kit.ts';
import { type Motion, readMotion } from '../page/motion.ts';
import { takeNewTexts } from '../page/new-texts.ts';
import type { Tab } from '../tab.ts';
import { type Box, clipped, grown, hasArea, moved, scaled } from './box.ts';
import { DomChanges } from './dom-changes.ts';
import { type DrawnDocument, drawnIn, type FrameElement, type Snapshot, STYLES } from './drawn-text.ts';
import { indexesWithSecret } from './secret-pieces.ts';

/** Reading a page of this size takes seconds, for each picture. */
const MAX_ELEMENTS = 50_000;
const MAX_REMOTE_FRAMES = 20;
/** A frame that does not answer in this time is covered whole, so that it does not hold up the rest of the page. */
const REMOTE_FRAME_MS = 2000;
/**
 * A commit passes the page's thread, a pending layer tree, the active one and the display, and each holds only one at a
 * time. So once this many have begun, the first of them has been shown, however slow the machine is.
 */
const COMMITS_UNTIL_SHOWN = 6;

interface Scan {
  motion: Motion;
  snapshot: Snapshot;
  secretFields: Set<number>;
  drawn: Map<number, DrawnDocument>;
}

export interface WatchContext {
  tab: Tab;
  vault: SecretVault;
  /** Aborts when the picture is finished or abandoned. */
  over: AbortSignal;
  remoteFrames: number;
}

/**
 * Scans one process's part of a tab before and after a picture is taken, along with other processes' frames inside it.
 * The page is only read, and always in the same way, so it learns nothing about the secrets or about any match.
 */
export class ProcessWatch {
  readonly #context: WatchContext;
  readonly #session: CdpSession;
  readonly #frameId: string;
  readonly #changes: DomChanges;
  /** The watches of frames in other processes, by the id of the element that holds each frame. */
  readonly #inner = new Map<number, ProcessWatch>();
  readonly #scans: { before?: Scan; after?: Scan } = {};
  #contextId = 0;
  /** A frame in this same process counts its own moves, which never reach the document around it. */
  #localContextIds: number[] = [];
  /** What was put into each of those documents between the scans. Null stands for a list that is not whole. */
  #newTexts: (string[] | null)[] = [];

  constructor(context: WatchContext, session: CdpSession, frameId: string) {
    this.#context = context;
    this.#session = session;
    this.#frameId = frameId;
    this.#changes = new DomChanges(session);
  }

  async before(): Promise<void> {
    const { over, tab } = this.#context;
    const { frameTree } = await this.#session.send('Page.getFrameTree');
    const local = frameIdsUnder(frameTree).map((id) => this.#openWorld(id).catch(ignoreError('opening a frame')));
    this.#contextId = await this.#openWorld(this.#frameId);
    this.#localContextIds = (await Promise.all(local)).filter((id) => id !== undefined);
    const motion = await this.#motion(0);
    if (motion.elements > MAX_ELEMENTS) {
      throw failure(`Secrets cannot be masked on a page of over ${MAX_ELEMENTS} elements, so no picture is taken.`);
    }
    over.throwIfAborted();
    over.addEventListener('abort', () => this.#changes.stop());
    await Promise.all([this.#takeNewTexts(true), this.#changes.start()]);
    const scan = await this.#scan(motion);
    this.#scans.before = scan;
    const isRemote = this.#frameId !== tab.targetId;
    const opening = this.#remoteFramesIn(scan, 0).map((frame) => this.#open(frame));
    await Promise.all([...opening, isRemote && this.#flushDrawing()]);
  }

  /**
   * A screenshot redraws only the tab's own process, and shows whatever another drew last, which may be a secret that has
   * since gone. Waiting for frames is not enough, because one in which nothing changes overtakes one that is slow to draw.
   * Moving a transparent highlight of the developer tools forces a commit, which neither the page nor the picture shows.
   */
  async #flushDrawing(): Promise<void> {
    const session = this.#session;
    await session.send('Overlay.enable');
    try {
      for (let commit = 0; commit < COMMITS_UNTIL_SHOWN; commit++) {
        await session.send('Overlay.highlightRect', { x: commit, y: 0, width: 1, height: 1 });
        await this.#motionIn(this.#contextId, 1);
      }
    } finally {
      session.post('Overlay.disable');
    }
  }

  async after(): Promise<void> {
    const inner = [...this.#inner.values()].map((watch) =>
      within(watch.after(), REMOTE_FRAME_MS).catch(ignoreError('scanning a frame')),
    );
    // Scrolling is drawn before the page's own thread learns of it, so the scan waits for one more frame.
    const scan = await this.#scan(await this.#motion(1));
    [this.#newTexts] = await Promise.all([this.#takeNewTexts(false), this.#changes.caughtUp(), ...inner]);
    this.#scans.after = scan;
  }

  get motion(): Motion | undefined {
    return this.#scans.after?.motion;
  }

  /** Whether nothing is known to have changed or moved between the two scans. */
  isStill(): boolean {
    const { before, after } = this.#scans;
    if (!before || !after || !this.#changes.isEmpty || before.motion.isAnimating) return false;
    return layoutOf(before) === layoutOf(after) && [...this.#inner.values()].every((watch) => watch.isStill());
  }

  /** Whether anything scrolled or was pushed aside between the two scans, even if it then came back. */
  hasMoved(): boolean {
    const { before, after } = this.#scans;
    return before?.motion.moves !== after?.motion.moves || [...this.#inner.values()].some((watch) => watch.hasMoved());
  }

  /** Whether a secret may have been visible only between the two scans. */
  mayHaveFlashed(): boolean {
    // A view transition shows a picture of what the page held before, which no scan can read.
    if (Object.values(this.#scans).some(({ motion }) => motion.isInTransition)) return true;
    const lists = [this.#changes.texts(), ...this.#newTexts];
    if (lists.some((texts) => !texts || indexesWithSecret(texts, this.#context.vault).size > 0)) return true;
    return [...this.#inner.values()].some((watch) => watch.mayHaveFlashed());
  }

  /** Returns the boxes to cover, in the CSS pixels of this process's window. They may lie outside it. */
  covers(when: 'before' | 'after'): { window: Box; boxes: Box[] } | undefined {
    const scan = this.#scans[when];
    if (!scan) return undefined;
    const { window } = readDrawn(scan, 0);
    // On a dense screen a snapshot is in the device's pixels.
    const scale = window.right > 0 ? scan.motion.width / window.right : 1;
    return { window: scaled(window, scale), boxes: this.#coversIn(scan, 0, when).map((box) => scaled(box, scale)) };
  }

  #coversIn(scan: Scan, index: number, when: 'before' | 'after'): Box[] {
    const { vault } = this.#context;
    const { pieces, frames, secretFields } = readDrawn(scan, index);
    // A code may be spread over several fields, with other text between them.
    const lists = [pieces, pieces.filter(({ isField }) => isField), pieces.filter(({ isField }) => !isField)];
    const matches = lists.flatMap((list) => {
      const texts = list.map(({ text }) => text);
      const found = indexesWithSecret(texts, vault);
      return list.filter(({ text }, at) => found.has(at) && text.trim() !== '');
    });
    const inFrames = frames.flatMap(({ backendNodeId, box, content, documentIndex }) => {
      if (documentIndex === undefined && !this.#changes.frameIdOf(backendNodeId)) return [];
      const inner =
        documentIndex === undefined
          ? this.#inner.get(backendNodeId)?.covers(when)
          : { window: readDrawn(scan, documentIndex).window, boxes: this.#coversIn(scan, documentIndex, when) };
      if (!inner) return [box];
      if (!isSameSize(inner.window, content)) return inner.boxes.length > 0 ? [box] : [];
      return inner.boxes.map((each) => clipped(moved(each, content.left, content.top), content));
    });
    return [...[...new Set(matches)].map(({ box }) => box), ...secretFields, ...inFrames];
  }

  #remoteFramesIn(scan: Scan, index: number): FrameElement[] {
    const { frames, window } = readDrawn(scan, index);
    return frames
      .filter(({ box }) => hasArea(clipped(box, grown(window, 1))))
      .flatMap((frame) =>
        frame.documentIndex === undefined ? frame : this.#remoteFramesIn(scan, frame.documentIndex),
      );
  }

  async #open({ backendNodeId }: FrameElement): Promise<void> {
    const frameId = this.#changes.frameIdOf(backendNodeId) ?? '';
    const session = this.#context.tab.sessionOfFrame(frameId);
    if (!session || ++this.#context.remoteFrames > MAX_REMOTE_FRAMES) return;
    const watch = new ProcessWatch(this.#context, session, frameId);
    if (await within(watch.before(), REMOTE_FRAME_MS).catch(ignoreError('scanning a frame')))
      this.#inner.set(backendNodeId, watch);
  }

  async #openWorld(frameId: string): Promise<number> {
    const world = await this.#session.send('Page.createIsolatedWorld', { frameId, worldName: WORLD_NAME });
    return world.executionContextId;
  }

  async #motion(frames: number): Promise<Motion> {
    const motion = await this.#motionIn(this.#contextId, frames);
    const local = this.#localContextIds.map((id) => this.#motionIn(id, 0).catch(ignoreError('reading a frame')));
    for (const each of await Promise.all(local)) {
      // A frame that has gone may have moved first, and NaN equals no count.
      motion.moves += each?.moves ?? Number.NaN;
      motion.isAnimating ||= each?.isAnimating ?? false;
      motion.isInTransition ||= each?.isInTransition ?? false;
    }
    return motion;
  }

  async #motionIn(contextId: number, frames: number): Promise<Motion> {
    const request = { expression: `(${readMotion})(${frames})`, contextId, awaitPromise: true, returnByValue: true };
    const { result, exceptionDetails } = await this.#session.send('Runtime.evaluate', request);
    if (exceptionDetails) throw failure('The page could not be checked for secrets, so no picture is taken.');
    return result.value;
  }

  #takeNewTexts(keepsWatching: boolean): Promise<(string[] | null)[]> {
    const request = { expression: `(${takeNewTexts})(${keepsWatching})`, returnByValue: true };
    const taking = [this.#contextId, ...this.#localContextIds].map(async (contextId) => {
      const answer = this.#session.send('Runtime.evaluate', { ...request, contextId });
      return (await answer.catch(ignoreError('reading a frame')))?.result.value ?? null;
    });
    return Promise.all(taking);
  }

  async #scan(motion: Motion): Promise<Scan> {
    const snapshot = await this.#session.send('DOMSnapshot.captureSnapshot', { computedStyles: STYLES });
    const documents = await Promise.all(
      this.#context.tab.openDocuments().map((opening) => opening.catch(ignoreError('opening a document'))),
    );
    const fields = documents.flatMap((each) =>
      each?.session === this.#session ? [...each.secretFields.values()] : [],
    );
    return { motion, snapshot, secretFields: new Set(fields), drawn: new Map() };
  }
}

function frameIdsUnder({ childFrames = [] }: Protocol.Page.FrameTree): string[] {
  return childFrames.flatMap((child) => [child.frame.id, ...frameIdsUnder(child)]);
}

function readDrawn(scan: Scan, index: number): DrawnDocument {
  const drawn = scan.drawn.get(index) ?? drawnIn(scan.snapshot, index, scan.secretFields);
  scan.drawn.set(index, drawn);
  return drawn;
}

function layoutOf({ motion, snapshot }: Scan): string {
  const documents = snapshot.documents.map((each) => [each.scrollOffsetX, each.scrollOffsetY, each.layout.bounds]);
  return JSON.stringify([motion, documents]);
}

/** A frame that is scaled or rotated has a box of another size than its window, so positions in it cannot be mapped. */
function isSameSize(window: Box, { left, top, right, bottom }: Box): boolean {
  return Math.abs(right - left - window.right) <= 1 && Math.abs(bottom - top - window.bottom) <= 1;
}
