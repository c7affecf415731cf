import { untilAborted, withTimeout } from '../../base/waiting.ts';
import { MAX_ORIGINS, StorageState } from '../../protocol/storage-state.ts';
import type { CdpConnection, CdpSession } from '../browser/cdp/connection.ts';
import { exportStorage, importStorage, type Report, type StorageOwner } from '../browser/logins/storage.ts';
import { openBrowserPipe } from './link/browser-pipe.ts';
import type { Guest } from './link/guest.ts';

const IMPORT_MS = 60_000;
/** Windows are matched with their controls by title, so the hidden one must not have that of a blank page. */
const RESTING_PAGE = 'data:text/html,<title>Saved logins</title>';
const MAX_NAMED_SITES = 5;

interface DesktopLogins {
  connection: CdpConnection;
  exportStorage(): Promise<StorageState>;
}

/**
 * Gives a saved login to the desktop's browser. The browser keeps a hidden window to the end, because it drops the
 * cookies that have no expiry when its last window closes.
 */
export async function openDesktopLogins(
  guest: Guest,
  { httpLogins = [], ...storage }: StorageState,
  report: Report,
  signal: AbortSignal,
): Promise<DesktopLogins> {
  const inTime = withTimeout(IMPORT_MS * guest.patience, signal);
  let isGone = false;
  const noteGone = (): void => {
    isGone = true;
  };
  const connection = await openBrowserPipe(guest, noteGone, inTime);
  const root = connection.browser;
  const { targetId } = await untilAborted(
    root.send('Target.createTarget', { url: RESTING_PAGE, newWindow: true }),
    inTime,
  );
  await guest.ask('hideWindows', {}, { signal: inTime });
  root.on('Target.targetDestroyed', (event) => event.targetId === targetId && noteGone());
  const origins = new Set<string>();
  const owner: StorageOwner = {
    connection,
    origins,
    patience: guest.patience,
    rememberOrigin(origin) {
      origins.delete(origin);
      origins.add(origin);
      const [oldest = ''] = origins;
      if (origins.size > MAX_ORIGINS) origins.delete(oldest);
    },
    async withHiddenPage<T>(work: (session: CdpSession) => Promise<T>): Promise<T> {
      const { sessionId } = await root.send('Target.attachToTarget', { targetId, flatten: true });
      const session = connection.session(sessionId);
      try {
        return await work(session);
      } finally {
        await session.send('Page.navigate', { url: RESTING_PAGE });
        await root.send('Target.detachFromTarget', { sessionId });
      }
    },
  };
  for (const event of ['Target.targetCreated', 'Target.targetInfoChanged'] as const) {
    root.on(event, ({ targetInfo: { url } }) => {
      if (/^https?:/.test(url) && URL.canParse(url)) owner.rememberOrigin(new URL(url).origin);
    });
  }
  const importing = root
    .send('Target.setDiscoverTargets', { discover: true })
    .then(() => importStorage(owner, storage, report));
  await untilAborted(importing, inTime);
  // These are passwords, which may have come from secrets that nobody may read back. A terminal could read them.
  if (httpLogins.length > 0) {
    const sites = [...new Set(httpLogins.map(({ origin }) => origin))];
    const named = sites.slice(0, MAX_NAMED_SITES).join(', ') + (sites.length > MAX_NAMED_SITES ? ' and others' : '');
    report(`A desktop is not given the profile's HTTP passwords, so these will ask again: ${named}.`);
  }

  async function readBack(): Promise<StorageState> {
    if (isGone) {
      report("The desktop's browser was quit or killed, so its logins can no longer be read.");
      throw new Error('The browser has gone.');
    }
    // The desktop's user can answer in the browser's place.
    const exported = StorageState.parse(await exportStorage(owner, report));
    return { ...exported, ...(httpLogins.length > 0 && { httpLogins }) };
  }

  return { connection, exportStorage: readBack };
}
