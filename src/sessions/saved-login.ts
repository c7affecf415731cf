import { messageOf } from '../base/errors.ts';
import type { Computer } from '../ports/computer.ts';
import type { Dependencies } from './dependencies.ts';
import type { OpenSession } from './open-session.ts';

type Deps = Pick<Dependencies, 'profiles'>;

function reportUnsaved(session: OpenSession, error: unknown): void {
  const message = `Profile "${session.hire.request.profile}" was not saved: ${messageOf(error)}`;
  session.report({ kind: 'error', code: 'profile_not_saved', message });
}

/** A new profile is made as the session begins, so that deleting it meanwhile is as final as for any other. */
export async function createProfile(session: OpenSession, { profiles }: Deps): Promise<void> {
  const { hire, record } = session;
  if (hire.profile || hire.request.guidedLogin || !hire.request.profile || !record.accountId) return;
  try {
    hire.profile = {
      id: await profiles.create(record.accountId, hire.request.profile),
      state: { cookies: [], origins: [] },
    };
  } catch (error) {
    reportUnsaved(session, error);
  }
}

/** Writes to the profile what this session changed, and leaves what others have saved since it began. */
export async function saveProfile(session: OpenSession, { profiles }: Deps, computer: Computer): Promise<void> {
  const { request, profile } = session.hire;
  const { accountId } = session.record;
  if (!request.saveProfile || !request.profile || !profile || !accountId) return;
  try {
    const { profileWatch } = session;
    const after = await computer.exportStorage();
    await profiles.merge(accountId, request.profile, profile, profileWatch?.withoutLosses(after) ?? after);
    const sites = profileWatch?.signedOutSites().join(', ');
    const message = `Profile "${request.profile}" keeps what it had for ${sites}, where this session was not signed in.`;
    if (sites) session.report({ kind: 'log', topic: 'notice', message });
  } catch (error) {
    reportUnsaved(session, error);
  }
}
