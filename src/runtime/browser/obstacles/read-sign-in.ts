import type { CdpSession } from '../cdp/connection.ts';
import { WORLD_NAME } from '../page/kit.ts';
import { findSignInStep, type SignInStep } from './find-sign-in.ts';

const MAX_FRAME_DEPTH = 3;

/** Returns the session of a frame that is in another process than its parent. */
type SessionOfFrame = (frameId: string) => Promise<CdpSession | undefined>;

/** Says which step of signing in a page asks for, itself or in the frame that makes up most of it. */
export async function readSignInStep(
  session: CdpSession,
  frameId: string,
  sessionOfFrame: SessionOfFrame,
  depth = 0,
): Promise<SignInStep | undefined> {
  const world = await session.send('Page.createIsolatedWorld', { frameId, worldName: WORLD_NAME });
  const request = { expression: `(${findSignInStep})()`, contextId: world.executionContextId };
  const { value, objectId, subtype } = (await session.send('Runtime.evaluate', request)).result;
  if (!objectId) return value;
  const describing = subtype === 'node' ? session.send('DOM.describeNode', { objectId }) : undefined;
  session.post('Runtime.releaseObject', { objectId });
  const inner = (await describing)?.node.frameId;
  if (!inner || depth === MAX_FRAME_DEPTH) return undefined;
  return readSignInStep((await sessionOfFrame(inner)) ?? session, inner, sessionOfFrame, depth + 1);
}
