import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { systemMounts } from '../../sandbox/jail/jail-arguments.ts';
import { unprivilegedUser } from '../../sandbox/jail/unprivileged-user.ts';
import type { Limits } from '../../sandbox/limits/limits.ts';
import { GUEST_HOME, GUEST_ROOT } from '../desktop-programs.ts';
import type { DesktopOptions } from '../desktop-support.ts';
import type { MachineKind } from '../machine-source.ts';
import { defaultVmDir, makeBootFiles, QEMU, VIRTIOFSD } from './kernel.ts';

/** The path of the guest's root folder inside the jail that runs the VM. */
const SHARE = '/share';
const MOUNT_PARENTS = ['', '/etc', '/etc/ssl', '/opt', '/var', '/var/cache'];
const MAX_CPUS = 2;
/** The factor by which timeouts are stretched, because a VM is slower than a jail. */
const PATIENCE = { tcg: 8, kvm: 2 };

function qemuArguments(accelerator: 'tcg' | 'kvm', memoryMb: number): string[] {
  const options = [
    '-nodefaults -no-user-config -no-reboot -display none -serial stdio',
    '-sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny',
    // Chromium needs more than QEMU's plainest processor, and AVX is slow to emulate.
    accelerator === 'kvm' ? '-accel kvm -cpu host' : '-accel tcg,tb-size=256 -cpu Westmere',
    `-smp ${Math.min(MAX_CPUS, availableParallelism())} -m ${memoryMb}`,
    // virtiofsd works in the guest's memory, so that must be shared.
    `-object memory-backend-memfd,id=memory,size=${memoryMb}M,share=on -machine q35,memory-backend=memory`,
    '-nic none',
    '-chardev socket,id=share,path=/tmp/share -device vhost-user-fs-pci,chardev=share,tag=system',
    '-chardev socket,id=agent,fd=3 -device virtio-serial-pci -device virtserialport,chardev=agent,name=agent',
    '-kernel /boot/vmlinuz -initrd /boot/initrd',
  ];
  return [...options.flatMap((line) => line.split(' ')), '-append', 'console=ttyS0 loglevel=0 panic=-1 no_timer_check'];
}

/** A VM runs the same desktop with its own kernel and no network device. QEMU itself runs in a jail. */
export function describeVm(options: DesktopOptions, limits: Limits): MachineKind {
  const { vmDir = defaultVmDir(), vmAccelerator: accelerator = 'tcg' } = options;
  const [isKvm, unprivileged] = [accelerator === 'kvm', unprivilegedUser()];
  const user = isKvm && unprivileged ? { ...unprivileged, gid: statSync('/dev/kvm').gid } : unprivileged;
  return {
    isolation: 'vm',
    user,
    patience: PATIENCE[accelerator],
    maxTasks: limits.processLimit,
    command: [`${SHARE}${GUEST_ROOT}/vm-host`, VIRTIOFSD, QEMU, ...qemuArguments(accelerator, limits.memoryLimitMb)],
    async buildContents({ folder, guestRoot, binds }) {
      const boot = join(folder, 'boot');
      await makeBootFiles(vmDir, join(guestRoot, 'vm-init'), boot);
      const shared = binds.map((bind) => ({ ...bind, to: SHARE + bind.to }));
      // biome-ignore format: each option stays on one line with its values
      const extra = [
        ...systemMounts(SHARE),
        ...['/proc', '/sys', '/dev', '/tmp', GUEST_HOME].flatMap((path) => ['--dir', SHARE + path]),
        // bubblewrap would create these parents of its mounts closed to everyone but their owner.
        ...MOUNT_PARENTS.flatMap((path) => ['--dir', SHARE + path, '--chmod', '0755', SHARE + path]),
        ...(isKvm ? ['--dev-bind', '/dev/kvm', '/dev/kvm'] : []),
        // virtiofsd runs only as root, which here is root of the jail alone.
        '--uid', '0', '--gid', '0', '--cap-add', 'ALL', '--size', String(2 ** 20), '--tmpfs', '/var/run',
      ];
      return { programs: [], binds: [...shared, { from: boot, to: '/boot', isWritable: false }], extra };
    },
  };
}
