import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import type { Screen } from '../../ports/picture.ts';
import { ObstacleFinder } from '../browser/obstacles/obstacle-finder.ts';
import { queueDownloads } from '../browser/page/download-queue.ts';
import type { AttachedComputer, AttachOptions, UnusedComputer } from '../pool/computer-source.ts';
import { EgressProxy } from '../sandbox/egress/egress-proxy.ts';
import type { EnclosedProcess } from '../sandbox/jail/enclosure.ts';
import { removeFolder } from '../sandbox/jail/scratch.ts';
import { watchHeartbeat } from '../sandbox/limits/heartbeat.ts';
import { openDesktopLogins } from './desktop-logins.ts';
import { DesktopObserver } from './desktop-observer.ts';
import { createDesktopSurface } from './desktop-surface.ts';
import { createCamera } from './link/camera.ts';
import { Guest } from './link/guest.ts';
import { Home } from './link/home.ts';
import { runTunnel } from './link/tunnel.ts';
import { lookAtWindow } from './look-at-window.ts';

const START_MS = 60_000;
const STDERR_WAIT_MS = 500;
const SAVE_EVERY_MS = 1000;
const LAST_SAVE_MS = 60_000;

/** A jail or a VM that runs our agent on its descriptor 3. */
export interface Machine {
  process: EnclosedProcess;
  /** A private folder that the guest cannot see. It is removed with the desktop. */
  folder: string;
  screen: Screen;
  patience: number;
  /** The guest's kernel refuses more processes and threads than this. */
  maxTasks: number;
  /** The mounts in which a jail keeps files. A VM has none, because its size is fixed and it is not watched. */
  mounts?: string[] | undefined;
}

/** Starts the desktop in a machine. If that fails, it removes the machine and throws `start_failed`. */
export async function startDesktop(
  machine: Machine,
  authorities: readonly string[],
  signal: AbortSignal,
): Promise<UnusedComputer> {
  const { process: child, folder, screen, patience, maxTasks, mounts } = machine;
  const guest = new Guest(child.pipe.output, patience);
  const egress = new EgressProxy(authorities);
  const proxySocket = join(folder, 'proxy');
  const over = new AbortController();
  guest.lost.then(() => over.abort());
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    guest.cut('This computer has been closed.');
    closing ??= Promise.all([child.kill(), egress.close().catch(ignoreError('closing a proxy'))]).then(() =>
      removeFolder(folder),
    );
    return closing;
  };
  try {
    await egress.listen(proxySocket);
    await guest.ask('start', { ...screen, patience, maxTasks }, { signal, timeoutMs: START_MS * patience });
  } catch (error) {
    const stderr = signal.aborted ? undefined : (await within(child.exited, STDERR_WAIT_MS))?.value;
    // virtiofsd complains whenever a VM stops.
    const lastLine = stderr?.split('\n').findLast((line) => line.trim() && !line.startsWith('virtio_loop'));
    await close();
    signal.throwIfAborted();
    const reason = (lastLine || messageOf(error)).slice(0, 300).replace(/\.$/, '');
    throw new AgentComputerError(
      'start_failed',
      `The desktop did not start: ${reason}. Run \`agent-computer doctor\`.`,
    );
  }
  const ping = () => guest.ask('ping', {});
  guest.lost.then(watchHeartbeat(ping, () => guest.cut('The desktop stopped answering.'), patience));

  async function attach(options: AttachOptions): Promise<AttachedComputer> {
    const { files, vault, settings, identity, storage, policy, proxies, events, signal } = options;
    const { timeZone = 'UTC', locale = 'en-US' } = settings;
    const home = new Home(guest, files, events);
    const canonicalZone = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    const proxyKey = identity.certificates.length > 0 ? egress.standIn.fingerprint : '';
    await guest.ask(
      'configure',
      { timeZone: canonicalZone, locale, proxyKey, pageScript: `(${queueDownloads})()` },
      { signal },
    );
    await home.fill(signal);
    const reportLeftOut = (message: string): void => events.reportProblem('storage_left_out', message);
    const logins = storage && (await openDesktopLogins(guest, storage, reportLeftOut, signal));
    egress.identify(identity);
    egress.open({ ...settings, policy, proxies }, ({ code, message }) => events.reportProblem(code, message));
    const traffic = { bytesSent: 0 };
    runTunnel(guest, proxySocket, traffic, over.signal);
    keepSaving(home, over.signal).catch(ignoreError("saving a desktop's files"));

    const scrub = (text: string): string => vault.scrub(text);
    const observer = new DesktopObserver(guest, screen, scrub);
    const obstacles = new ObstacleFinder({
      async look(signal, hasWaited) {
        const view = (hasWaited ? undefined : observer.observed) ?? (await observer.read(signal));
        return lookAtWindow(view, options.loginWatch && logins?.connection, patience);
      },
      loginWatch: options.loginWatch,
      isHeadless: false,
      report: ({ kind, message }) => events.report(kind, message),
    });
    const camera = createCamera(guest, screen);
    guest.lost.then(() => camera.frames.close());
    return {
      surface: createDesktopSurface(
        { guest, observer, egress, traffic, screen, vault, scrub },
        camera.screenshot,
        home,
        obstacles,
      ),
      screen,
      files: home.files,
      patience,
      exportStorage: logins?.exportStorage,
      onFrame: (listener) => camera.frames.listen(listener),
      async finish() {
        camera.frames.close();
        const saving = home.saveLast();
        await within(saving, LAST_SAVE_MS * patience);
        // Nothing may reach the session's files once the computer has closed: the receipt lists them.
        guest.cut('This computer has been closed.');
        await saving;
      },
    };
  }

  const exited = guest.lost.then(async (message) => {
    await within(child.exited, STDERR_WAIT_MS);
    return { message, fromInside: !child.wasSignalled() };
  });
  return { footprint: mounts && { pid: child.pid, mounts, folders: [] }, exited, attach, close };
}

async function keepSaving(home: Home, signal: AbortSignal): Promise<void> {
  for (;;) {
    await sleep(SAVE_EVERY_MS, undefined, { signal, ref: false });
    await home.saveSettled(signal).catch(ignoreError("saving a desktop's files"));
  }
}
