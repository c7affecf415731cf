import { messageOf } from '../base/errors.ts';
import { checkMachine, type Finding, fetchKernel, type Need } from '../ops/machine-check.ts';
import { keyOf } from '../server/config/flags.ts';
import type { Invocation } from './program.ts';
import { installAdvice, installPackages } from './system-packages.ts';
import { print, printJson, say } from './terminal.ts';

const needsOf = (findings: Finding[]): Need[] => findings.flatMap((finding) => finding.needs);

export async function doctor({ options, settings }: Invocation): Promise<number> {
  const chosen = (name: string): string | undefined => {
    const value = settings[keyOf(name)];
    return typeof value === 'string' && value !== '' ? value : undefined;
  };
  const [chromium, ffmpeg, desktop, vmDir] = ['chromium', 'ffmpeg', 'desktop', 'vm-dir'].map(chosen);
  const check = (): Promise<Finding[]> => checkMachine({ chromium, ffmpeg, desktop, vmDir });
  let findings = await check();
  const tried = new Set<string>();
  // What a desktop lacks shows only once there is a jail, so one round can uncover another.
  while (options.fix) {
    const needs = needsOf(findings).filter((need) => !tried.has(JSON.stringify(need)));
    if (needs.length === 0 || !(await installPackages(needs))) break;
    for (const need of needs) tried.add(JSON.stringify(need));
    findings = await check();
  }
  const kernelDir = findings.find((finding) => finding.kernelDir)?.kernelDir;
  if (options.fix && kernelDir) {
    say(`Downloading Debian's kernel into ${kernelDir}.`);
    await fetchKernel(kernelDir).catch((error: unknown) => say(messageOf(error)));
    findings = await check();
  }
  if (options.json) printJson({ findings });
  else print(findings.map(({ state, name, note }) => `${state.padEnd(9)}${name.padEnd(12)}${note}`).join('\n'));
  if (needsOf(findings).length > 0) say(installAdvice(needsOf(findings)));
  return findings.some((finding) => finding.state === 'missing') ? 1 : 0;
}
