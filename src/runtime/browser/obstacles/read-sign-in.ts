import type { Protocol } from 'devtools-protocol';
import type { CdpSession } from '../cdp/connection.ts';
import { TREE } from '../cdp/dom-tree.ts';
import { WORLD_NAME } from '../page/kit.ts';
import { findSignInStep, type SignInStep } from './find-sign-in.ts';

const MAX_FRAME_DEPTH = 3;
const MAX_CLOSED_ROOTS = 200;
const DOCUMENT_NODE = 9;

/** Returns the session of a frame that is in another process than its parent. */
type SessionOfFrame = (frameId: string) => Promise<CdpSession | undefined>;

/** Says which step of signing in a page asks for, itself or in the frame that makes up most of it. */
export async function readSignInStep(
  session: CdpSession,
  frameId: string,
  sessionOfFrame: SessionOfFrame,
  depth = 0,
): Promise<SignInStep | undefined> {
  const { step, node } = await askFrame(session, frameId);
  const inner = node?.nodeType === DOCUMENT_NODE ? undefined : node?.frameId;
  if (!inner || depth === MAX_FRAME_DEPTH) return step;
  return readSignInStep((await sessionOfFrame(inner)) ?? session, inner, sessionOfFrame, depth + 1);
}

async function askFrame(
  session: CdpSession,
  frameId: string,
): Promise<{ step?: SignInStep; node?: Protocol.DOM.Node }> {
  const { executionContextId } = await session.send('Page.createIsolatedWorld', { frameId, worldName: WORLD_NAME });
  const inWorld = { executionContextId, objectGroup: crypto.randomUUID() };
  async function ask(roots: Protocol.Runtime.CallArgument[]): ReturnType<typeof askFrame> {
    const request = { ...inWorld, functionDeclaration: String(findSignInStep), arguments: roots };
    const { value, objectId, subtype, className } = (await session.send('Runtime.callFunctionOn', request)).result;
    if (!objectId || subtype !== 'node') return { step: value };
    return session.send('DOM.describeNode', { objectId, ...(className === 'HTMLDocument' && TREE) });
  }
  try {
    const first = await ask([]);
    const ids = first.node?.nodeType === DOCUMENT_NODE ? closedRootsIn(first.node).slice(0, MAX_CLOSED_ROOTS) : [];
    if (ids.length === 0) return first;
    const roots = await Promise.all(
      ids.map((id) => session.send('DOM.resolveNode', { ...inWorld, backendNodeId: id })),
    );
    return await ask(roots.map(({ object: { objectId = '' } }) => ({ objectId })));
  } finally {
    session.post('Runtime.releaseObjectGroup', { objectGroup: inWorld.objectGroup });
  }
}

function closedRootsIn({
  shadowRootType,
  backendNodeId,
  shadowRoots = [],
  children = [],
}: Protocol.DOM.Node): number[] {
  const inner = [...shadowRoots, ...children].flatMap(closedRootsIn);
  return shadowRootType === 'closed' ? [backendNodeId, ...inner] : inner;
}
