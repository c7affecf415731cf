import { browserDownloadsFolder } from '../../runtime/sandbox/machine/fetched-browsers.ts';
import type { System } from '../../runtime/sandbox/machine/system.ts';
import { APPARMOR_COMMANDS } from './apparmor.ts';
import { downloadBrowser, findBrowserBuild } from './browser-download.ts';
import { findInstaller, installCommands, namePackages, type Package } from './system-packages.ts';

export { readSystem } from '../../runtime/sandbox/machine/system.ts';

/** What a machine lacks: a package, our AppArmor profile, or user namespaces. */
export type Need = Package | 'apparmor' | 'namespaces';

const CHROME_PACKAGES = 'https://dl.google.com/linux/direct';
const SYSCTL_FILE = '/etc/sysctl.d/60-agent-computer.conf';

export type Repair =
  | {
      kind: 'commands';
      question: string;
      commands: string[][];
      needsRoot: boolean;
      /** It changes more than which programs are installed, so even root is asked first. */
      isFarReaching: boolean;
    }
  | { kind: 'download'; question: string; run(): Promise<void> }
  | { kind: 'by-hand'; advice: string };

/** Decides how this system gets what it needs, in the order in which to do it. */
export function planRepairs(needs: Need[], system: System, browserMirror?: string): Repair[] {
  const installer = findInstaller(system);
  // Ubuntu's Chromium is only a snap.
  const hasBrowserPackage = installer !== undefined && installer !== 'brew' && system.family !== 'ubuntu';
  const build = needs.includes('browser') && !hasBrowserPackage ? findBrowserBuild(system, browserMirror) : undefined;
  const packages = needs.flatMap((need): Package[] => {
    if (need === 'apparmor' || need === 'namespaces') return [];
    if (need !== 'browser' || hasBrowserPackage) return [need];
    return build && installer === 'apt-get' ? ['browser-libraries'] : [];
  });
  const repairs: Repair[] = packages.length > 0 ? [planPackages(packages, system)] : [];
  if (build) {
    const folder = browserDownloadsFolder();
    const question = `Download Chrome's headless shell ${build.version}, about 120 MB, into ${folder}?`;
    repairs.push({ kind: 'download', question, run: () => downloadBrowser(build, folder) });
  } else if (needs.includes('browser') && !hasBrowserPackage) {
    const advice = `No browser can be downloaded for ${system.platform} on ${system.arch}. Name one with --chromium.`;
    repairs.push({ kind: 'by-hand', advice });
  }
  if (needs.includes('namespaces')) {
    const lines = system.namespaceSettings.join(' ');
    const commands = [
      ['sh', '-c', `printf "%s\\n" ${lines} > ${SYSCTL_FILE}`],
      ['sysctl', '-p', SYSCTL_FILE],
    ];
    repairs.push(planSystemChange('Turn user namespaces on, for every user of this machine?', commands));
  }
  if (needs.includes('apparmor')) {
    const question = 'Add an AppArmor profile that lets any user here make user namespaces with a copy of bubblewrap?';
    repairs.push(planSystemChange(question, APPARMOR_COMMANDS));
  }
  return repairs;
}

/** Google Chrome from its maker, which is what is left when the download has failed. */
export function planChrome(system: System): Repair {
  const installer = findInstaller(system);
  const repair = { kind: 'commands', question: 'Install Google Chrome?', isFarReaching: false } as const;
  if (installer === 'brew') {
    return { ...repair, commands: installCommands(installer, ['--cask', 'google-chrome']), needsRoot: false };
  }
  if (installer !== 'apt-get') {
    return { kind: 'by-hand', advice: 'Install Google Chrome from https://www.google.com/chrome, and start again.' };
  }
  const file = `google-chrome-stable_current_${system.arch === 'x64' ? 'amd64' : system.arch}.deb`;
  const script = `cd "$(mktemp -d)" && curl -fLO ${CHROME_PACKAGES}/${file} && apt-get install -y ./${file}`;
  const commands = [...installCommands(installer, ['curl', 'ca-certificates']), ['sh', '-c', script]];
  return { ...repair, commands, needsRoot: true };
}

function planPackages(packages: Package[], system: System): Repair {
  const installer = findInstaller(system);
  const names = namePackages(installer, packages);
  if (!installer) {
    const manager = system.platform === 'darwin' ? 'Homebrew (https://brew.sh)' : 'your package manager';
    return { kind: 'by-hand', advice: `Install these with ${manager}: ${names.join(', ')}.` };
  }
  const isUpgrade = installer === 'pacman';
  const listed = names.map((name) => name.replace(/.* \| /, '')).join(', ');
  return {
    kind: 'commands',
    question: `${isUpgrade ? 'Upgrade the system and install' : 'Install'} ${listed} with ${installer}?`,
    commands: installCommands(installer, names),
    needsRoot: installer !== 'brew',
    isFarReaching: isUpgrade,
  };
}

function planSystemChange(question: string, commands: string[][]): Repair {
  return { kind: 'commands', question, commands, needsRoot: true, isFarReaching: true };
}
