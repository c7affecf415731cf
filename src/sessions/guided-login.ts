import { isDeepStrictEqual } from 'node:util';
import { AgentComputerError } from '../base/errors.ts';
import { areRelated, listSites, selectSites, siteOfUrl } from '../library/profile-sites.ts';
import type { ProfileListing } from '../protocol/profile.ts';
import type { Result } from '../protocol/result.ts';
import type { StorageState } from '../protocol/storage-state.ts';
import type { Dependencies } from './dependencies.ts';
import type { OpenSession } from './open-session.ts';

type Deps = Pick<Dependencies, 'profiles'>;

const NOTHING: StorageState = { cookies: [], origins: [] };

/** Saves the profile or not, and ends the session. If saving fails, the session goes on, so that the person can retry. */
export async function endGuidedLogin(deps: Deps, session: OpenSession, save: boolean): Promise<ProfileListing | null> {
  const { guidedLogin, profile: name } = session.hire.request;
  const { accountId } = session.record;
  if (!guidedLogin || !name || !accountId)
    throw new AgentComputerError('conflict', 'This session is no guided login. Hire one with "guidedLogin": true.');
  const saved = save ? await saveLogin(deps, session, accountId, name) : null;
  session.requireLive();
  const summary = saved ? `Saved the login as profile "${name}".` : 'The login was cancelled, and nothing was saved.';
  const result: Result = { status: saved ? 'succeeded' : 'incomplete', summary, artifacts: [], steps: 0 };
  session.update({ result });
  session.report({ kind: 'log', topic: 'result', message: summary, result, answers: 0 });
  session.end({ cause: saved ? 'finished' : 'stopped' });
  return saved;
}

async function saveLogin({ profiles }: Deps, session: OpenSession, accountId: string, name: string) {
  const page = await session.requireLive().control.currentPage();
  if (page?.isSignIn)
    throw notSignedIn('This is still a sign-in page. Sign in first, or open a page that shows that you are in.');
  const after = (await session.computer?.exportStorage()) ?? NOTHING;
  if (listSites(after).length === 0)
    throw notSignedIn('No site has stored anything yet, so there is no login to save.');
  session.requireLive();
  const start = session.hire.profile ?? { id: await profiles.create(accountId, name), state: NOTHING };
  const wanted = siteOfUrl(session.hire.request.startUrl ?? '');
  const valuesOf = (state: StorageState, site: string) => {
    const { cookies, ...rest } = selectSites(state, (each) => each === site);
    return { ...rest, cookies: cookies.map((cookie) => `${cookie.name}=${cookie.value}`).sort() };
  };
  const renewed = listSites(after).filter(
    (site) => areRelated(site, wanted) || !isDeepStrictEqual(valuesOf(start.state, site), valuesOf(after, site)),
  );
  await profiles.merge(accountId, name, start, after, renewed);
  return (await profiles.list(accountId)).find((profile) => profile.name === name) ?? null;
}

const notSignedIn = (message: string): AgentComputerError => new AgentComputerError('conflict', message);
