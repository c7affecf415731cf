import { redactAddresses } from '../guard/redact-addresses.ts';
import type { SecretVault } from '../guard/secret-vault.ts';
import { areRelated, holdsLoginFor, selectSites, siteOfUrl } from '../library/profile-sites.ts';
import type { ComputerEvent } from '../ports/computer.ts';
import type { LoginWatch, SignInSighting } from '../ports/saved-login.ts';
import type { Obstacle } from '../protocol/observation.ts';
import type { StorageState } from '../protocol/storage-state.ts';

const SIGN_OUT = /\b(log|sign)[ _-]?(out|off)|abmelden|déconne|cerrar sesi|uitloggen|ログアウト|退出登录/i;
const MAX_SITES = 200;

/** Knows on which sites a session's saved login has stopped working, and what that means for the profile. */
export class ProfileWatch implements LoginWatch {
  readonly #name: string;
  readonly #start: StorageState;
  readonly #vault: SecretVault;
  readonly #signedOut = new Set<string>();
  #showing: string[] = [];
  #hasSignedOutItself = false;

  constructor(name: string, start: StorageState, vault: SecretVault) {
    this.#name = name;
    this.#start = start;
    this.#vault = vault;
  }

  judge(sighting: SignInSighting): Obstacle | undefined {
    if (this.#hasSignedOutItself) return undefined;
    const { url, wantedUrl, wasAskedFor, asksForCode } = sighting;
    const command = `agent-computer login ${this.#name} --url ${toShellWord(wantedUrl ?? url)}`;
    const profile = `profile "${this.#name}"`;
    if (this.#savedSitesOf(sighting).length === 0)
      return {
        kind: 'sign_in',
        message: `This is a sign-in page, and ${profile} has no login for it. Add one with: ${command}`,
      };
    const canGoOn = wasAskedFor || asksForCode || this.#vault.hasSecretFor(URL.parse(url)?.hostname ?? '');
    const message = canGoOn
      ? `This is a sign-in page, so the login of ${profile} may have expired. Unless this session signs in, renew it with: ${command}`
      : `The login of ${profile} has expired: the site shows its sign-in page. Renew it with: ${command}`;
    return { kind: canGoOn ? 'sign_in' : 'login_expired', message };
  }

  notePage(sighting: SignInSighting | undefined): void {
    this.#showing = sighting && !this.#hasSignedOutItself ? this.#savedSitesOf(sighting) : [];
    for (const site of this.#showing) if (this.#signedOut.size < MAX_SITES) this.#signedOut.add(site);
  }

  /** Input on a sign-in page counts as signing in, until that page is seen again. */
  noteEvent(event: ComputerEvent): void {
    if (event.kind !== 'action' || !event.ok) return;
    const { action, summary } = event;
    if (action?.type !== 'type' && action?.type !== 'wait' && SIGN_OUT.test(summary)) this.#hasSignedOutItself = true;
    // A person's input and a CDP client's come with no action.
    const maySignIn = !action || action.type === 'type' || (action.type === 'dialog' && action.accept);
    if (maySignIn) for (const site of this.#showing) this.#signedOut.delete(site);
  }

  signedOutSites(): string[] {
    return [...this.#signedOut];
  }

  /** A sign-in page often clears a site's cookies. Where nobody then signed in, the profile keeps what it had. */
  withoutLosses(after: StorageState): StorageState {
    const isSignedOut = (site: string): boolean => this.signedOutSites().some((each) => areRelated(site, each));
    const [kept, fresh] = [selectSites(this.#start, isSignedOut), selectSites(after, (site) => !isSignedOut(site))];
    return {
      cookies: [...kept.cookies, ...fresh.cookies],
      origins: [...kept.origins, ...fresh.origins],
      httpLogins: [...kept.httpLogins, ...fresh.httpLogins],
    };
  }

  /** A site may send its visitors to another for signing in, so the one that was wanted counts too. */
  #savedSitesOf({ url, wantedUrl = url }: SignInSighting): string[] {
    return [...new Set([url, wantedUrl].filter((each) => holdsLoginFor(this.#start, each)).map(siteOfUrl))];
  }
}

/** A page chooses its own address, and a person will paste this into a shell. A query may hold a token, and is left out. */
function toShellWord(address: string): string {
  const url = URL.parse(address);
  if (!url || !/^https?:\/\/[\w.:-]+$/.test(url.origin)) return 'URL';
  const path = /^[\w/.-]{0,100}$/.test(url.pathname) ? url.pathname : '/';
  return redactAddresses(url.origin + path);
}
