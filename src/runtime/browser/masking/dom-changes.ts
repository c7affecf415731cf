import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { CdpSession } from '../cdp/connection.ts';
import { TREE } from '../cdp/dom-tree.ts';

type DomNode = Protocol.DOM.Node;

const MAX_CHANGES = 20_000;
const TEXT_NODE = 3;
const NEVER_DRAWN = new Set(['script', 'style', 'template', 'noscript', 'head']);
export const DRAWN_ATTRIBUTES = new Set(['placeholder', 'alt', 'label']);

/**
 * Records what changes in one process's documents while a picture is taken. The browser reports this, so it includes
 * closed shadow roots and the values of fields, and the page cannot tell.
 */
export class DomChanges {
  readonly #session: CdpSession;
  readonly #nodes = new Map<number, DomNode>();
  readonly #frameIds = new Map<number, string>();
  /** Nodes whose children have been asked for, and have not arrived. */
  readonly #unread = new Set<number>();
  readonly #requests = new Set<Promise<unknown>>();
  /** New texts, and nodes that were added, removed or restyled, in order. */
  readonly #changes = new Set<DomNode>();
  /** The nodes in a page's own shadow roots, where `takeNewTexts` cannot say what markup held before it was fetched. */
  readonly #inShadow = new Set<number>();
  #stops: (() => void)[] = [];
  #hasStarted = false;
  #hasGap = false;

  constructor(session: CdpSession) {
    this.#session = session;
  }

  async start(): Promise<void> {
    this.#listen();
    await new Promise<void>((resolve, reject) => {
      // Events about these nodes can follow in the same chunk, before a promise would be handled.
      const adopt = ({ root }: Protocol.DOM.GetDocumentResponse): void => resolve(this.#adopt(root));
      this.#session.request('DOM.getDocument', TREE, adopt, reject);
    });
    await this.caughtUp();
    this.#changes.clear();
    this.#hasStarted = true;
  }

  /** Resolves when the content of every node that has been added so far is known. */
  async caughtUp(): Promise<void> {
    for (let round = 0; round < 20 && this.#requests.size > 0; round++) await Promise.all(this.#requests);
  }

  stop(): void {
    if (this.#stops.length > 0) this.#session.post('DOM.disable');
    for (const stop of this.#stops.splice(0)) stop();
  }

  get isEmpty(): boolean {
    return this.#changes.size === 0 && !this.#hasGap;
  }

  frameIdOf(backendNodeId: number): string | undefined {
    return this.#frameIds.get(backendNodeId);
  }

  /** Returns every text that may have appeared, moved or gone, or undefined if a change may have been missed. */
  texts(): string[] | undefined {
    if (this.#hasGap || this.#unread.size > 0) return undefined;
    const texts: string[] = [];
    const seen = new Set<DomNode>();
    const waiting = [...this.#changes].reverse();
    for (let node = waiting.pop(); node; node = waiting.pop()) {
      if (seen.has(node) || NEVER_DRAWN.has(node.localName)) continue;
      seen.add(node);
      const { nodeType, nodeValue, attributes = [] } = node;
      if (nodeType === TEXT_NODE) texts.push(nodeValue);
      for (let at = 0; at < attributes.length; at += 2) {
        if (DRAWN_ATTRIBUTES.has(attributes[at] ?? '')) texts.push(attributes[at + 1] ?? '');
      }
      for (const part of partsOf(node).reverse()) waiting.push(part);
    }
    return texts;
  }

  #listen(): void {
    const session = this.#session;
    const onGap = (): void => {
      this.#hasGap = true;
    };
    const onAdded = (node: DomNode, parentId = 0): void => {
      this.#adopt(node, this.#inShadow.has(parentId));
      this.#note(node);
    };
    const onTouched = (nodeId: number): void => this.#note(this.#nodes.get(nodeId));
    const onText = (nodeValue: string): void =>
      this.#note({ nodeId: 0, backendNodeId: 0, nodeType: TEXT_NODE, nodeName: '#text', localName: '', nodeValue });
    this.#stops = [
      session.on('Page.frameNavigated', onGap),
      session.on('DOM.documentUpdated', onGap),
      session.on('DOM.childNodeCountUpdated', ({ nodeId, childNodeCount }) => {
        // The browser gives only this count for a node whose children it has not sent, so content may have come and gone.
        const node = this.#nodes.get(nodeId);
        if (!node || childNodeCount < (node.childNodeCount ?? 0)) onGap();
        if (node) this.#read(Object.assign(node, { childNodeCount }));
        onTouched(nodeId);
      }),
      session.on('DOM.setChildNodes', ({ parentId, nodes }) => {
        Object.assign(this.#nodes.get(parentId) ?? {}, { children: nodes });
        this.#unread.delete(parentId);
        if (this.#hasStarted && nodes.some(holdsShadowRoot)) onGap();
        for (const node of nodes) this.#adopt(node, this.#inShadow.has(parentId));
      }),
      session.on('DOM.childNodeInserted', ({ node, parentNodeId }) => onAdded(node, parentNodeId)),
      session.on('DOM.shadowRootPushed', ({ root }) => onAdded(root)),
      session.on('DOM.pseudoElementAdded', ({ pseudoElement }) => onAdded(pseudoElement)),
      session.on('DOM.childNodeRemoved', ({ nodeId }) => onTouched(nodeId)),
      session.on('DOM.characterDataModified', ({ nodeId, characterData }) => {
        if (this.#nodes.get(nodeId)?.nodeType === TEXT_NODE) onText(characterData);
      }),
      session.on('DOM.attributeModified', ({ nodeId, name, value }) => {
        if (DRAWN_ATTRIBUTES.has(name)) onText(value);
        onTouched(nodeId);
      }),
      session.on('DOM.attributeRemoved', ({ nodeId }) => onTouched(nodeId)),
      session.on('DOM.inlineStyleInvalidated', ({ nodeIds }) => nodeIds.forEach(onTouched)),
    ];
  }

  #note(node: DomNode | undefined): void {
    if (this.#changes.size >= MAX_CHANGES) this.#hasGap = true;
    else if (node) this.#changes.add(node);
  }

  #adopt(node: DomNode, isUnderShadow = false): void {
    const isInShadow = isUnderShadow || isOwnShadowRoot(node);
    if (isInShadow) this.#inShadow.add(node.nodeId);
    this.#nodes.set(node.nodeId, node);
    if (node.frameId) this.#frameIds.set(node.backendNodeId, node.frameId);
    if (node.childNodeCount && !node.children) this.#read(node);
    for (const part of partsOf(node)) this.#adopt(part, isInShadow);
  }

  #read(node: DomNode): void {
    const { nodeId } = node;
    if (this.#unread.has(nodeId) || this.#stops.length === 0) return;
    if (this.#hasStarted && this.#inShadow.has(nodeId)) this.#hasGap = true;
    this.#unread.add(nodeId);
    const request: Promise<unknown> = this.#session
      .send('DOM.requestChildNodes', { nodeId, ...TREE })
      .then(() => (this.#unread.has(nodeId) ? this.#readRemoved(node) : undefined))
      .catch(ignoreError('reading child nodes'))
      .then(() => this.#requests.delete(request));
    this.#requests.add(request);
  }

  /**
   * The browser answers a request for the children of a node that has left the page with success, and sends none. Such a
   * node can still be described, and stays unread if it has since been collected or taken apart.
   */
  async #readRemoved(node: DomNode): Promise<void> {
    const { nodeId, backendNodeId, childNodeCount = 0 } = node;
    const { node: now } = await this.#session.send('DOM.describeNode', { backendNodeId, ...TREE });
    if ((now.childNodeCount ?? 0) < childNodeCount || !isWhole(now) || holdsShadowRoot(now)) return;
    Object.assign(node, { children: now.children, shadowRoots: now.shadowRoots });
    this.#unread.delete(nodeId);
  }
}

function isOwnShadowRoot({ shadowRootType }: DomNode): boolean {
  return shadowRootType === 'open' || shadowRootType === 'closed';
}

function holdsShadowRoot(node: DomNode): boolean {
  return isOwnShadowRoot(node) || partsOf(node).some(holdsShadowRoot);
}

function isWhole(node: DomNode): boolean {
  return (!node.childNodeCount || node.children !== undefined) && partsOf(node).every(isWhole);
}

function partsOf({ shadowRoots = [], children = [], contentDocument }: DomNode): DomNode[] {
  return [...shadowRoots, ...children, ...(contentDocument ? [contentDocument] : [])];
}
