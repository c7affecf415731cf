import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import { withoutUser } from '../../guard/redact-addresses.ts';
import type { CdpConnection, CdpSession } from '../browser/cdp/connection.ts';
import type { SignInStep } from '../browser/obstacles/find-sign-in.ts';
import type { PageLook } from '../browser/obstacles/obstacle-finder.ts';
import { readSignInStep } from '../browser/obstacles/read-sign-in.ts';
import type { DesktopView } from './desktop-observer.ts';
import { findChallengeIn } from './window-challenge.ts';

const ANSWER_MS = 2000;
/** The desktop gives no more of an address than this. */
const MAX_URL_CHARS = 2000;

/** Only a desktop with a profile has a `connection` to its browser, and only there are sign-in pages looked for. */
export async function lookAtWindow(
  view: DesktopView,
  connection: CdpConnection | undefined,
  patience: number,
): Promise<PageLook> {
  const { page, active } = view;
  const id = String(active?.id);
  if (!page || !/^https?:/.test(page.url)) return { id, url: page?.url ?? '', state: 'unread' };
  const reading = connection && within(signInStepAt(connection, page.url), ANSWER_MS * patience);
  const signInStep = (await reading?.catch(ignoreError('looking for a sign-in page')))?.value;
  const state = page.isLoading ? 'arriving' : 'settled';
  return { id, url: page.url, challenge: findChallengeIn(view), signInStep, state };
}

async function signInStepAt(connection: CdpConnection, url: string): Promise<SignInStep | undefined> {
  const root = connection.browser;
  const { targetInfos } = await root.send('Target.getTargets');
  const attached: string[] = [];
  async function attachTo(targetId: string): Promise<CdpSession | undefined> {
    if (!targetInfos.some((target) => target.targetId === targetId)) return undefined;
    const { sessionId } = await root.send('Target.attachToTarget', { targetId, flatten: true });
    attached.push(sessionId);
    return connection.session(sessionId);
  }
  const tabs = targetInfos.filter(
    (each) => each.type === 'page' && withoutUser(each.url.slice(0, MAX_URL_CHARS)) === url,
  );
  try {
    for (const { targetId } of tabs) {
      const session = await attachTo(targetId);
      if (session && (tabs.length === 1 || (await isInFront(session))))
        return await readSignInStep(session, targetId, attachTo);
    }
    return undefined;
  } finally {
    for (const sessionId of attached) root.post('Target.detachFromTarget', { sessionId });
  }
}

/** Several tabs may have one address, and only one of them may have been loaded since the login expired. */
async function isInFront(session: CdpSession): Promise<boolean> {
  return (await session.send('Runtime.evaluate', { expression: '!document.hidden' })).result.value === true;
}
