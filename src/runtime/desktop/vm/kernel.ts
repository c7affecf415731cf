import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { chmod, copyFile, mkdir, mkdtemp, readdir, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { removeFolder } from '../../sandbox/jail/scratch.ts';

const KERNEL_PACKAGE = 'linux-image-cloud-amd64';
const BUSYBOX = '/bin/busybox';
/** The modules are listed in load order. A module that is built into the kernel has no file. */
// biome-ignore format: the table has one row for each group
const MODULES = [
  'virtio_ring', 'virtio', 'virtio_pci_modern_dev', 'virtio_pci_legacy_dev', 'virtio_pci',
  'virtio_console', 'fuse', 'virtiofs',
];

const run = promisify(execFile);

export const QEMU = '/usr/bin/qemu-system-x86_64';
export const VIRTIOFSD = '/usr/lib/qemu/virtiofsd';

export function defaultVmDir(): string {
  return join(homedir(), '.cache', 'agent-computer', 'vm');
}

export function missingVmPackages(): string[] {
  const packages = {
    'qemu-system-x86': existsSync(QEMU),
    'qemu-system-common': existsSync(VIRTIOFSD),
    // The other busybox package needs libraries, which the VM does not have when it starts.
    'busybox-static': existsSync(BUSYBOX) && existsSync('/usr/share/doc/busybox-static'),
  };
  return Object.entries(packages).flatMap(([name, isInstalled]) => (isInstalled ? [] : name));
}

export function hasKernel(vmDir: string): boolean {
  return existsSync(join(vmDir, 'kernel', 'vmlinuz')) && readdirSync(join(vmDir, 'kernel')).includes('modules');
}

/** Downloads Debian's kernel with apt, which checks it, and keeps only what a VM boots with. Nothing is installed. */
export async function fetchKernel(vmDir: string): Promise<void> {
  const { stdout } = await run('apt-cache', ['depends', KERNEL_PACKAGE], { env: { ...process.env, LC_ALL: 'C' } });
  const name = /Depends: (linux-image-\S+)/.exec(stdout)?.[1];
  if (!name) throw new Error(`apt does not know ${KERNEL_PACKAGE}. The VM needs Debian, after "apt-get update".`);
  await mkdir(vmDir, { recursive: true });
  const cwd = await mkdtemp(join(vmDir, 'download-'));
  try {
    await run('apt-get', ['-qq', 'download', name], { cwd });
    await run('dpkg-deb', ['--extract', ...(await readdir(cwd)), 'root'], { cwd });
    const paths = (await readdir(cwd, { recursive: true })).map((path) => join(cwd, path));
    const kernel = paths.find((path) => basename(path).startsWith('vmlinuz-'));
    if (!kernel) throw new Error(`${name} holds no kernel.`);
    const kept = join(cwd, 'kernel');
    await mkdir(join(kept, 'modules'), { recursive: true });
    await copyFile(kernel, join(kept, 'vmlinuz'));
    for (const [order, module] of MODULES.entries()) {
      const path = paths.find((each) => basename(each).startsWith(`${module}.ko`));
      if (path) await copyFile(path, join(kept, 'modules', `${order}-${basename(path)}`));
    }
    await removeFolder(join(vmDir, 'kernel'));
    await rename(kept, join(vmDir, 'kernel'));
  } finally {
    await removeFolder(cwd);
  }
}

/** Fills `folder` with `vmlinuz`, and an `initrd` of busybox, the modules and our first process. */
export async function makeBootFiles(vmDir: string, init: string, folder: string): Promise<void> {
  const cwd = join(folder, 'initramfs');
  await mkdir(join(cwd, 'modules'), { recursive: true });
  const modules = (await readdir(join(vmDir, 'kernel', 'modules'))).map((name) => join('modules', name));
  for (const path of modules) await copyFile(join(vmDir, 'kernel', path), join(cwd, path));
  await copyFile(BUSYBOX, join(cwd, 'busybox'));
  await copyFile(init, join(cwd, 'init'));
  const packing = run(BUSYBOX, ['cpio', '-o', '-H', 'newc'], { cwd, encoding: 'buffer', maxBuffer: 2 ** 26 });
  packing.child.stdin?.end(['init', 'busybox', 'modules', ...modules].join('\n'));
  await writeFile(join(folder, 'initrd'), (await packing).stdout);
  await copyFile(join(vmDir, 'kernel', 'vmlinuz'), join(folder, 'vmlinuz'));
  await removeFolder(cwd);
  for (const name of ['', 'initrd', 'vmlinuz']) await chmod(join(folder, name), 0o755);
}
