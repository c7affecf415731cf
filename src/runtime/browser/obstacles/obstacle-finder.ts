import { systemClock } from '../../../base/clock.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { CurrentPage } from '../../../ports/control.ts';
import type { LoginWatch, SignInSighting } from '../../../ports/saved-login.ts';
import type { Obstacle } from '../../../protocol/observation.ts';
import type { Browser } from '../browser.ts';
import type { PageDocument } from '../page-document.ts';
import type { Tab } from '../tab.ts';
import { CHALLENGE_SIGNS } from './challenge-signs.ts';
import { findChallenge } from './find-challenge.ts';
import { findSignInStep } from './find-sign-in.ts';

/** An interstitial gets this long to let the browser in, before it is reported. */
const INTERSTITIAL_MS = 8000;
/** An app may show its sign-in form for a moment, while it restores the session. */
const SIGN_IN_MS = 1500;
/** A page that is on its way gets this long to arrive, in case it is an interstitial that has reloaded itself. */
const RELOAD_MS = 600;
const POLL_MS = 200;
const ANSWER_MS = 2000;
const SIGN_IN_ADDRESS = /log[_-]?[io]n|sign[_-]?[io]n|\bsso\b|\bauth/i;

interface Finding {
  obstacle?: Obstacle | undefined;
  signIn?: SignInSighting;
  /** How long the obstacle is given to go by itself. */
  graceMs?: number;
}

export interface ObstacleOptions {
  loginWatch: LoginWatch | undefined;
  isHeadless: boolean;
  /** Called once for each obstacle that stops the work, for the log. */
  report(obstacle: Obstacle): void;
}

/** Recognises the pages that stand between a driver and its work: challenges, blocks and sign-in pages. */
export class ObstacleFinder {
  readonly #browser: Browser;
  readonly #options: ObstacleOptions;
  /** The obstacle that was seen last. Its grace is given once, however often it is looked at or reloads itself. */
  #seen: { key: string; since: number; isReported: boolean } | undefined;
  #openedUrl: string | undefined;
  #lastOrdinaryUrl: string | undefined;

  constructor(browser: Browser, options: ObstacleOptions) {
    this.#browser = browser;
    this.#options = options;
  }

  noteOpened(url: string): void {
    this.#openedUrl = url;
  }

  async currentPage(): Promise<CurrentPage> {
    const tab = this.#browser.current();
    return { url: tab?.url ?? 'about:blank', isSignIn: tab !== undefined && (await signInStepOf(tab)) !== undefined };
  }

  /** Looks at the page that was just read. If `hasWaited`, that reading is out of date. */
  async find(signal: AbortSignal, mayWait: boolean): Promise<{ obstacle: Obstacle | undefined; hasWaited: boolean }> {
    let movingSince: number | undefined;
    for (let hasWaited = false; ; hasWaited = true) {
      const tab = await this.#browser.activeTab(signal);
      const { commits } = tab.loading;
      const { obstacle, signIn, graceMs = 0 } = await this.#look(tab);
      // An interstitial reloads itself again and again, and between two of its pages it would seem to have gone.
      const isMoving =
        tab.blockedBy() === 'navigating' ||
        tab.loading.commits !== commits ||
        (hasWaited && tab.loading.phase === 'parsing');
      movingSince = isMoving && !obstacle && !tab.dialog ? (movingSince ?? performance.now()) : undefined;
      if (mayWait && movingSince && performance.now() - movingSince < (this.#seen ? INTERSTITIAL_MS : RELOAD_MS)) {
        await systemClock.sleep(POLL_MS, signal);
        continue;
      }
      const key = obstacle && `${tab.id} ${URL.parse(tab.url)?.host} ${obstacle.provider ?? obstacle.kind}`;
      if (key !== this.#seen?.key) this.#seen = key ? { key, since: performance.now(), isReported: false } : undefined;
      const seen = this.#seen;
      if (mayWait && seen && performance.now() - seen.since < graceMs) {
        await systemClock.sleep(POLL_MS, signal);
        continue;
      }
      this.#options.loginWatch?.notePage(signIn);
      if (!obstacle && !signIn && !tab.blockedBy()) {
        this.#lastOrdinaryUrl = tab.url;
        this.#openedUrl = undefined;
      }
      if (mayWait && obstacle && seen && !seen.isReported && !/^(captcha_field|sign_in)$/.test(obstacle.kind)) {
        seen.isReported = true;
        this.#options.report(obstacle);
      }
      return { obstacle, hasWaited };
    }
  }

  async #look(tab: Tab): Promise<Finding> {
    const { loginWatch } = this.#options;
    const [challenge, step] = await Promise.all([this.#lookForChallenge(tab), loginWatch && signInStepOf(tab)]);
    if (!step || (challenge.obstacle && challenge.obstacle.kind !== 'captcha_field')) return challenge;
    const url = tab.dialog?.login ? (tab.loading.request?.url ?? tab.dialog.url) : tab.url;
    const opened = URL.parse(this.#openedUrl ?? '');
    const wasAskedFor = !tab.dialog && opened !== null && SIGN_IN_ADDRESS.test(opened.pathname + opened.hash);
    const signIn = {
      url,
      wantedUrl: this.#openedUrl ?? this.#lastOrdinaryUrl,
      wasAskedFor,
      asksForCode: step === 'code',
    };
    const obstacle = loginWatch?.judge(signIn);
    if (obstacle?.kind === 'login_expired') return { obstacle, signIn, graceMs: tab.dialog ? 0 : SIGN_IN_MS };
    return { obstacle: challenge.obstacle ?? obstacle, signIn };
  }

  async #lookForChallenge(tab: Tab): Promise<Finding> {
    const { status = 200, headers = {} } = tab.loading.request ?? {};
    const named = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
    const found = await askPage(tab, (page) => page.evaluate(findChallenge, CHALLENGE_SIGNS, status, named));
    const sign = found && CHALLENGE_SIGNS[found.index];
    if (!sign) return {};
    const { provider } = sign;
    if (sign.kind === 'widget' && !found.isAlone) {
      const message = `A form here has a CAPTCHA (${provider}). If you need that form, fill in the rest and ask a person with ask_human.`;
      return { obstacle: { kind: 'captcha_field', provider, message } };
    }
    const kind = sign.kind === 'block' ? 'block' : 'challenge';
    const message = [
      kind === 'block'
        ? `The site has blocked this browser (${provider}). A person may be able to help.`
        : `The site shows a challenge for bots (${provider}), which only a person may answer.`,
      ...(this.#options.isHeadless ? ['This browser is headless: a session hired with "windowed" may be let in.'] : []),
    ].join(' ');
    const graceMs = sign.kind === 'interstitial' || sign.mayClear ? INTERSTITIAL_MS : 0;
    return { obstacle: { kind, provider, message }, graceMs };
  }
}

async function signInStepOf(tab: Tab): Promise<ReturnType<typeof findSignInStep>> {
  if (tab.dialog?.login || tab.loading.request?.status === 401) return 'login';
  return askPage(tab, (page) => page.evaluate(findSignInStep));
}

/** A page that cannot answer shows no obstacle. The observation itself says what is wrong with it. */
async function askPage<Value>(tab: Tab, ask: (page: PageDocument) => Promise<Value>): Promise<Value | undefined> {
  if (tab.blockedBy()) return undefined;
  const asking = tab.ask(tab.mainDocument().then(ask), undefined, ANSWER_MS);
  return asking.catch(ignoreError('looking for an obstacle'));
}
