import type { Protocol } from 'devtools-protocol';
import { clip } from '../../../base/text.ts';
import { MIN_HIDDEN_CHARS, type SecretVault } from '../../../guard/secret-vault.ts';
import type { HttpLogin } from '../../../protocol/storage-state.ts';
import { MAX_HTTP_LOGINS } from '../../../protocol/storage-state.ts';
import type { CdpSession } from '../cdp/connection.ts';

const MAX_REALM_CHARS = 200;

/** A site's request for a user name and password, by HTTP Basic or Digest. */
export interface LoginPrompt {
  origin: string;
  message: string;
  /** With nothing, the prompt is declined, and the site's own page for a refusal loads. */
  answer(login?: Pick<HttpLogin, 'username' | 'password'>): void;
}

interface Asker {
  frameId: string;
  ask(prompt: LoginPrompt): void;
}

/** Answers sites' prompts from a profile, or passes them on, and keeps the answers that were accepted. */
export class HttpLogins {
  vault: SecretVault | undefined;
  readonly #known = new Map<string, HttpLogin>();

  add(login: HttpLogin): void {
    this.#known.set(keyOf(login), login);
    const [oldest = ''] = this.#known.keys();
    if (this.#known.size > MAX_HTTP_LOGINS) this.#known.delete(oldest);
  }

  list(): HttpLogin[] {
    return [...this.#known.values()];
  }

  follow(session: CdpSession, asker: Asker): void {
    let answered: string | undefined;
    session.on('Fetch.requestPaused', ({ requestId }) => session.post('Fetch.continueRequest', { requestId }));
    session.on('Fetch.authRequired', ({ requestId, frameId, authChallenge: { origin, realm, source } }) => {
      const respond = (authChallengeResponse: Protocol.Fetch.AuthChallengeResponse): void =>
        session.post('Fetch.continueWithAuth', { requestId, authChallengeResponse });
      const place = { origin, realm: realm.slice(0, MAX_REALM_CHARS) };
      const attempt = `${requestId} ${keyOf(place)}`;
      const wasRefused = answered === attempt;
      if (wasRefused) this.#known.delete(keyOf(place));
      const answer: LoginPrompt['answer'] = (given) => {
        if (!given) return respond({ response: 'CancelAuth' });
        const { username, password } = given;
        this.#hide(username, password);
        this.add({ ...place, username, password });
        answered = attempt;
        respond({ response: 'ProvideCredentials', username, password });
      };
      const known = this.#known.get(keyOf(place));
      // A frame's prompt could pass for that of the page around it.
      if (source === 'Proxy' || (!known && frameId !== asker.frameId)) return answer();
      if (known) return answer(known);
      const request = wasRefused
        ? 'refused that user name and password, and asks again'
        : 'asks for a user name and password';
      asker.ask({ origin, message: `${origin} ${request}${realm && ` (${clip(realm, MAX_REALM_CHARS)})`}.`, answer });
    });
  }

  /** A page may echo the header, which holds both in base64. A CDP client could read it, and so is kept out from now on. */
  #hide(username: string, password: string): void {
    this.vault?.notePersonsPassword();
    if (password.length >= MIN_HIDDEN_CHARS) this.vault?.hideTyped(password);
    this.vault?.hideTyped(Buffer.from(`${username}:${password}`).toString('base64'));
  }
}

/** Only requests for pages are held. The browser then reuses an accepted answer for all else from that site. */
export function watchPrompts(session: CdpSession, isOn: boolean): Promise<unknown> {
  if (!isOn) return session.send('Fetch.disable');
  return session.send('Fetch.enable', { handleAuthRequests: true, patterns: [{ resourceType: 'Document' }] });
}

function keyOf({ origin, realm }: Pick<HttpLogin, 'origin' | 'realm'>): string {
  return `${origin} ${realm}`;
}
