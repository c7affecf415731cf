import { systemClock } from '../../../base/clock.ts';
import type { LoginWatch, SignInSighting } from '../../../ports/saved-login.ts';
import type { Obstacle } from '../../../protocol/observation.ts';
import { CHALLENGE_SIGNS } from './challenge-signs.ts';
import type { FoundChallenge } from './find-challenge.ts';
import type { SignInStep } from './find-sign-in.ts';

/** An interstitial gets this long to let the browser in, before it is reported. */
const INTERSTITIAL_MS = 8000;
/** An app may show its sign-in form for a moment, while it restores the session. */
const SIGN_IN_MS = 1500;
/** A page that is on its way gets this long to arrive, in case it is an interstitial that has reloaded itself. */
const RELOAD_MS = 600;
const POLL_MS = 200;
const SIGN_IN_ADDRESS = /log[_-]?[io]n|sign[_-]?[io]n|\bsso\b|\bauth/i;

/** What a tier sees of the page that is in front. */
export interface PageLook {
  /** The id of its tab or window. */
  id: string;
  url: string;
  challenge?: FoundChallenge | undefined;
  /** It is looked for only in a session with a profile. */
  signInStep?: SignInStep | undefined;
  /** Whether the sign-in is the browser's own prompt, for HTTP Basic or Digest. */
  isPrompt?: boolean;
  /** `leaving` and `arriving` are the two halves of a change of page. An `unread` one cannot answer, or is no web page. */
  state: 'settled' | 'leaving' | 'arriving' | 'unread';
}

interface Finding {
  obstacle?: Obstacle | undefined;
  signIn?: SignInSighting;
  /** How long the obstacle is given to go by itself. */
  graceMs?: number;
}

export interface ObstacleOptions {
  /** Unless `hasWaited`, it may use the reading that was just made. */
  look(signal: AbortSignal, hasWaited: boolean): Promise<PageLook>;
  loginWatch: LoginWatch | undefined;
  isHeadless: boolean;
  /** Called once for each obstacle that stops the work, for the log. */
  report(obstacle: Obstacle): void;
}

/** Recognises the pages that stand between a driver and its work: challenges, blocks and sign-in pages. */
export class ObstacleFinder {
  readonly #options: ObstacleOptions;
  /** The obstacle that was seen last. Its grace is given once, however often it is looked at or reloads itself. */
  #seen: { key: string; since: number; isReported: boolean } | undefined;
  #openedUrl: string | undefined;
  #lastOrdinaryUrl: string | undefined;

  constructor(options: ObstacleOptions) {
    this.#options = options;
  }

  noteOpened(url: string): void {
    this.#openedUrl = url;
  }

  /** Looks at the page that was just read. If `hasWaited`, that reading is out of date. */
  async find(signal: AbortSignal, mayWait: boolean): Promise<{ obstacle: Obstacle | undefined; hasWaited: boolean }> {
    let movingSince: number | undefined;
    for (let hasWaited = false; ; hasWaited = true) {
      const page = await this.#options.look(signal, hasWaited);
      const { obstacle, signIn, graceMs = 0 } = this.#judge(page);
      // An interstitial reloads itself again and again, and between two of its pages it would seem to have gone.
      const isMoving = page.state === 'leaving' || (hasWaited && page.state === 'arriving');
      movingSince = isMoving && !obstacle ? (movingSince ?? performance.now()) : undefined;
      if (mayWait && movingSince && performance.now() - movingSince < (this.#seen ? INTERSTITIAL_MS : RELOAD_MS)) {
        await systemClock.sleep(POLL_MS, signal);
        continue;
      }
      const key = obstacle && `${page.id} ${URL.parse(page.url)?.host} ${obstacle.provider ?? obstacle.kind}`;
      if (key !== this.#seen?.key) this.#seen = key ? { key, since: performance.now(), isReported: false } : undefined;
      const seen = this.#seen;
      if (mayWait && seen && performance.now() - seen.since < graceMs) {
        await systemClock.sleep(POLL_MS, signal);
        continue;
      }
      this.#options.loginWatch?.notePage(signIn);
      if (!obstacle && !signIn && (page.state === 'settled' || page.state === 'arriving')) {
        this.#lastOrdinaryUrl = page.url;
        this.#openedUrl = undefined;
      }
      if (mayWait && obstacle && seen && !seen.isReported && !/^(captcha_field|sign_in)$/.test(obstacle.kind)) {
        seen.isReported = true;
        this.#options.report(obstacle);
      }
      return { obstacle, hasWaited };
    }
  }

  #judge({ url, challenge: found, signInStep, isPrompt }: PageLook): Finding {
    const challenge = found ? this.#describe(found) : {};
    if (!signInStep || (challenge.obstacle && challenge.obstacle.kind !== 'captcha_field')) return challenge;
    const opened = URL.parse(this.#openedUrl ?? '');
    const signIn = {
      url,
      wantedUrl: this.#openedUrl ?? this.#lastOrdinaryUrl,
      wasAskedFor: !isPrompt && opened !== null && SIGN_IN_ADDRESS.test(opened.pathname + opened.hash),
      asksForCode: signInStep === 'code',
    };
    const obstacle = this.#options.loginWatch?.judge(signIn);
    if (obstacle?.kind === 'login_expired') return { obstacle, signIn, graceMs: isPrompt ? 0 : SIGN_IN_MS };
    return { obstacle: challenge.obstacle ?? obstacle, signIn };
  }

  #describe(found: FoundChallenge): Finding {
    const sign = CHALLENGE_SIGNS[found.index];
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
