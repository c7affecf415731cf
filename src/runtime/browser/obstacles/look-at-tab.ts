import { ignoreError } from '../../../base/ignored-errors.ts';
import type { CurrentPage } from '../../../ports/control.ts';
import type { Tab } from '../tab.ts';
import { CHALLENGE_SIGNS } from './challenge-signs.ts';
import { findChallenge } from './find-challenge.ts';
import type { SignInStep } from './find-sign-in.ts';
import type { PageLook } from './obstacle-finder.ts';
import { readSignInStep } from './read-sign-in.ts';

const ANSWER_MS = 2000;

export async function lookAtTab(tab: Tab, seeksSignIn: boolean): Promise<PageLook> {
  const { commits } = tab.loading;
  const { status = 200, headers = {} } = tab.loading.request ?? {};
  const named = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  const [challenge, signInStep] = await Promise.all([
    askPage(tab, async () => (await tab.mainDocument()).evaluate(findChallenge, CHALLENGE_SIGNS, status, named)),
    seeksSignIn ? signInStepOf(tab) : undefined,
  ]);
  const { dialog } = tab;
  const url = dialog?.login ? (tab.loading.request?.url ?? dialog.url) : tab.url;
  return {
    id: tab.id,
    url,
    challenge,
    signInStep,
    isPrompt: dialog?.login !== undefined,
    state: stateOf(tab, commits),
  };
}

export async function currentPageOf(tab: Tab | undefined): Promise<CurrentPage> {
  return { url: tab?.url ?? 'about:blank', isSignIn: tab !== undefined && (await signInStepOf(tab)) !== undefined };
}

function stateOf(tab: Tab, commitsBefore: number): PageLook['state'] {
  const blocked = tab.blockedBy();
  if (blocked && blocked !== 'navigating') return 'unread';
  if (blocked || tab.loading.commits !== commitsBefore) return 'leaving';
  return tab.loading.phase === 'parsing' ? 'arriving' : 'settled';
}

async function signInStepOf(tab: Tab): Promise<SignInStep | undefined> {
  if (tab.dialog?.login || tab.loading.request?.status === 401) return 'login';
  return askPage(tab, () => readSignInStep(tab.session, tab.targetId, async (frameId) => tab.sessionOfFrame(frameId)));
}

/** A page that cannot answer shows no obstacle. The observation itself says what is wrong with it. */
async function askPage<Value>(tab: Tab, ask: () => Promise<Value>): Promise<Value | undefined> {
  if (tab.blockedBy()) return undefined;
  return tab.ask(ask(), undefined, ANSWER_MS).catch(ignoreError('looking for an obstacle'));
}
