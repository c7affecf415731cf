import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../base/ignored-errors.ts';
import { CdpError, type CdpSession } from './cdp/connection.ts';
import { KIT_SCRIPT, type Kit, WORLD_NAME } from './page/kit.ts';
import type { Reading } from './page/reading.ts';

const PRESS_EVENTS = /^(click|dblclick|mousedown|mouseup|pointerdown|pointerup|contextmenu|dragstart|drop)$/;
const HOVER_EVENTS = /^(mouseover|mouseenter)$/;
/** How many listeners, and how many possible hosts of closed shadow roots, are looked up for one reading. */
const MAX_LOOKUPS = 3000;
const SMALL_LINES = 200;
const MAX_CLOSED_DEPTH = 8;
const CALL = 'function (name, args) { return JSON.stringify(this[name](...args)); }';
const CALL_FOR_OBJECT = 'function (name, ...args) { return this[name](...args); }';

type Learner = 'learn' | 'learnHovering';
type HostFinder = 'takeSuspects' | 'focusHolders';
type Method = Exclude<keyof Kit, 'element' | Learner | HostFinder>;

interface SerializedNode {
  value?: { shadowRoot?: { value?: { backendNodeId: number; mode: string } } | null };
}

export interface FrameOwner {
  document: PageDocument;
  id: number;
}

/** One document of one frame, and our code inside it. It is never used again once the frame navigates. */
export class PageDocument {
  readonly session: CdpSession;
  readonly frameId: string;
  readonly owner: FrameOwner | undefined;
  /** No other document has this key, not even a later one in the same frame. */
  readonly key = crypto.randomUUID();
  isGone = false;
  /** The fields that pictures must cover, whatever they now hold: the browser's id of each, by ours. */
  readonly secretFields = new Map<number, number>();
  readonly #contextId: number;
  readonly #kitId: string;
  readonly #seen: Record<Learner, Set<number>> = { learn: new Set(), learnHovering: new Set() };
  #documentId: Promise<string | undefined> | undefined;
  #lastGroup = 0;
  #isSmall = false;

  private constructor(
    session: CdpSession,
    frameId: string,
    owner: FrameOwner | undefined,
    contextId: number,
    kitId: string,
  ) {
    this.session = session;
    this.frameId = frameId;
    this.owner = owner;
    this.#contextId = contextId;
    this.#kitId = kitId;
  }

  static async open(session: CdpSession, frameId: string, owner?: FrameOwner): Promise<PageDocument> {
    const world = await session.send('Page.createIsolatedWorld', { frameId, worldName: WORLD_NAME });
    const contextId = world.executionContextId;
    const kit = requireResult(await session.send('Runtime.evaluate', { expression: KIT_SCRIPT, contextId }));
    return new PageDocument(session, frameId, owner, contextId, kit.objectId ?? '');
  }

  async call<Name extends Method>(name: Name, ...args: Parameters<Kit[Name]>): Promise<ReturnType<Kit[Name]>> {
    const { value } = await this.#invoke(CALL, [{ value: name }, { value: args }]);
    return value === undefined ? (undefined as ReturnType<Kit[Name]>) : JSON.parse(value);
  }

  /** Runs a function that needs nothing of the kit. It travels as its source text, as the kit's own do. */
  async evaluate<Args extends unknown[], Value>(run: (...args: Args) => Value, ...args: Args): Promise<Awaited<Value>> {
    const request = {
      objectId: this.#kitId,
      functionDeclaration: String(run),
      arguments: args.map((value) => ({ value })),
    };
    const options = { awaitPromise: true, returnByValue: true };
    return requireResult(await this.session.send('Runtime.callFunctionOn', { ...request, ...options })).value;
  }

  prepare(): void {
    this.#documentId ??= this.#pageOwnDocument().catch(ignoreError('finding a document'));
  }

  async read(maySkim = false): Promise<Reading> {
    // A small page that was read before rarely has new listeners, so it is read while they are looked up.
    const early = this.#isSmall ? this.call('read', maySkim) : undefined;
    const [hasLearned, earlyReading] = await Promise.all([this.#learnListeners(), early]);
    let reading = earlyReading && !hasLearned ? earlyReading : await this.call('read', maySkim);
    for (
      let depth = 0;
      depth < MAX_CLOSED_DEPTH && reading.suspects > 0 && (await this.#learnClosedRoots('takeSuspects'));
      depth++
    ) {
      await this.#learnListeners();
      reading = await this.call('read', maySkim);
    }
    this.#isSmall = reading.lines.length < SMALL_LINES;
    return reading;
  }

  /** Looks for the closed shadow roots that hold the focus, without the cost of a reading. */
  async learnRootsOfFocus(): Promise<void> {
    for (let depth = 0; depth < MAX_CLOSED_DEPTH; depth++) if (!(await this.#learnClosedRoots('focusHolders'))) return;
  }

  /** Hides a field's content from observations and pictures. The page cannot tell. */
  async markSecret(id: number, shownAs?: string): Promise<void> {
    const isField = await this.call('markSecret', id, shownAs ?? null);
    const node = isField && !this.secretFields.has(id) ? await this.describeNode(id) : undefined;
    if (node) this.secretFields.set(id, node.backendNodeId);
  }

  async unmarkIfEmpty(id: number): Promise<void> {
    if (await this.call('unmarkIfEmpty', id)) this.secretFields.delete(id);
  }

  /** Call this only for a field whose whole content is known to have been replaced by text with no secret. */
  async unmarkReplaced(id: number): Promise<void> {
    if (await this.call('unmark', id)) this.secretFields.delete(id);
  }

  /** Returns the browser's own description of an element. For an `<iframe>` it names the frame. */
  describeNode(id: number): Promise<Protocol.DOM.Node | undefined> {
    return this.#withObjects(async (objectGroup) => {
      const { objectId } = await this.#invoke(CALL_FOR_OBJECT, [{ value: 'element' }, { value: id }], { objectGroup });
      return objectId ? (await this.session.send('DOM.describeNode', { objectId })).node : undefined;
    });
  }

  async #invoke(
    functionDeclaration: string,
    args: Protocol.Runtime.CallArgument[],
    options: Partial<Protocol.Runtime.CallFunctionOnRequest> = {},
  ): Promise<Protocol.Runtime.RemoteObject> {
    const request = { objectId: this.#kitId, functionDeclaration, arguments: args, ...options };
    try {
      return requireResult(await this.session.send('Runtime.callFunctionOn', request));
    } catch (error) {
      if (error instanceof CdpError) this.isGone = true;
      throw error;
    }
  }

  /** Our script cannot see the page's listeners, so the browser is asked for them. */
  async #learnListeners(): Promise<boolean> {
    this.prepare();
    const objectId = (await this.#documentId) ?? '';
    const { listeners } = await this.session.send('DOMDebugger.getEventListeners', {
      objectId,
      depth: -1,
      pierce: true,
    });
    const learn = async (events: RegExp, method: Learner): Promise<boolean> => {
      const nodes = listeners.flatMap(({ type, backendNodeId }) => (events.test(type) && backendNodeId) || []);
      const seen = this.#seen[method];
      const fresh = [...new Set(nodes)].filter((id) => !seen.has(id)).slice(0, MAX_LOOKUPS);
      const hasLearned = fresh.length > 0 && (await this.#learn(await this.#keepOwnNodes(fresh, objectId), method));
      for (const id of fresh) seen.add(id);
      return hasLearned;
    };
    return (await Promise.all([learn(PRESS_EVENTS, 'learn'), learn(HOVER_EVENTS, 'learnHovering')])).includes(true);
  }

  /**
   * Gets the document in the page's own world. Asking for listeners from our isolated world would leak the page's
   * objects into it, and may crash the page.
   */
  async #pageOwnDocument(): Promise<string | undefined> {
    if (!this.owner) return (await this.session.send('Runtime.evaluate', { expression: 'document' })).result.objectId;
    const { objectId } = await this.#invoke('function () { return document; }', []);
    const { node } = await this.session.send('DOM.describeNode', { objectId });
    return (await this.#resolve([node.backendNodeId], {}))[0];
  }

  /**
   * Keeps only this frame's nodes. The browser also lists those of other frames in the process, and resolving one in
   * our world would break it for its own frame or crash the page. Resolving it in the page's world is safe, and the
   * object's id then names its context.
   */
  async #keepOwnNodes(backendNodeIds: number[], documentId: string): Promise<number[]> {
    const { frameTree } = await this.session.send('Page.getFrameTree');
    if (!frameTree.childFrames) return backendNodeIds;
    const objectIds = await this.#withObjects((objectGroup) => this.#resolve(backendNodeIds, { objectGroup }));
    const contextOf = (objectId: string | undefined): string | undefined => objectId?.replace(/\d+$/, '');
    return backendNodeIds.filter((_, index) => contextOf(objectIds[index]) === contextOf(documentId));
  }

  #resolve(backendNodeIds: number[], where: Protocol.DOM.ResolveNodeRequest): Promise<(string | undefined)[]> {
    const resolving = backendNodeIds.map((backendNodeId) =>
      this.session.send('DOM.resolveNode', { backendNodeId, ...where }),
    );
    return Promise.all(
      resolving.map((each) => each.then(({ object }) => object.objectId, ignoreError('resolving a node'))),
    );
  }

  /** Our script cannot see a closed shadow root, so the browser is asked for those too. */
  async #learnClosedRoots(finder: HostFinder): Promise<boolean> {
    const additionalParameters = { maxNodeDepth: 0, includeShadowTree: 'all' };
    const { deepSerializedValue } = await this.#withObjects((objectGroup) =>
      this.#invoke(CALL_FOR_OBJECT, [{ value: finder }, { value: MAX_LOOKUPS }], {
        objectGroup,
        serializationOptions: { serialization: 'deep', maxDepth: 2, additionalParameters },
      }),
    );
    const hosts: SerializedNode[] = deepSerializedValue?.value ?? [];
    const roots = hosts.flatMap(({ value }) => value?.shadowRoot?.value ?? []);
    return this.#learn(roots.filter(({ mode }) => mode === 'closed').map(({ backendNodeId }) => backendNodeId));
  }

  async #learn(backendNodeIds: number[], method: Learner = 'learn'): Promise<boolean> {
    if (backendNodeIds.length === 0) return false;
    await this.#withObjects(async (objectGroup) => {
      const objectIds = await this.#resolve(backendNodeIds, { executionContextId: this.#contextId, objectGroup });
      const objects = objectIds.flatMap((objectId) => (objectId ? { objectId } : []));
      await this.#invoke(CALL_FOR_OBJECT, [{ value: method }, ...objects]);
    });
    return true;
  }

  async #withObjects<T>(work: (objectGroup: string) => Promise<T>): Promise<T> {
    const objectGroup = `${this.frameId}-${++this.#lastGroup}`;
    try {
      return await work(objectGroup);
    } finally {
      this.session.post('Runtime.releaseObjectGroup', { objectGroup });
    }
  }
}

function requireResult({ result, exceptionDetails }: Protocol.Runtime.EvaluateResponse): Protocol.Runtime.RemoteObject {
  if (!exceptionDetails) return result;
  const description = exceptionDetails.exception?.description ?? exceptionDetails.text;
  throw new Error(`The page could not be read (${description.split('\n')[0]}).`);
}
