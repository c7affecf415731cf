import { existsSync } from 'node:fs';
import { missingDesktopPackages } from './desktop-programs.ts';
import type { DesktopOptions } from './desktop-support.ts';
import { defaultVmDir, hasKernel, missingVmPackages } from './vm/kernel.ts';

export interface MissingPrograms {
  why: string;
  packages: string[];
  /** Set if the VM's kernel is missing. It is the folder in which the kernel should be. */
  kernelDir?: string;
}

/** Returns what this machine lacks to run its own desktops. `noJail` says why it cannot make a jail, if so. */
export function findMissingPrograms(
  { kind, vmDir = defaultVmDir(), vmAccelerator }: DesktopOptions,
  noJail: string | null,
): MissingPrograms | undefined {
  if (noJail) return { why: `a desktop needs a jail, and ${noJail}`, packages: [] };
  const isVm = kind === 'vm';
  if (isVm && process.arch !== 'x64') return { why: 'the VM needs an x86-64 machine', packages: [] };
  if (isVm && vmAccelerator === 'kvm' && !existsSync('/dev/kvm')) return { why: 'there is no /dev/kvm', packages: [] };
  const packages = [...missingDesktopPackages(), ...(isVm ? missingVmPackages() : [])];
  const lacksKernel = isVm && !hasKernel(vmDir);
  const missing = [...packages, ...(lacksKernel ? [`a kernel in ${vmDir}`] : [])];
  if (missing.length === 0) return undefined;
  return { why: `it lacks ${missing.join(', ')}`, packages, ...(lacksKernel && { kernelDir: vmDir }) };
}
