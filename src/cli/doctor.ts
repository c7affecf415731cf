import { messageOf } from '../base/errors.ts';
import { checkMachine, type Finding, fetchKernel, type Need } from '../ops/machine-check.ts';
import { EXIT } from './exit-codes.ts';
import type { Invocation } from './invocation.ts';
import { installAdvice, installPackages } from './system-packages.ts';
import { formatTable, say } from './terminal.ts';

const listNeeds = (findings: Finding[]): Need[] => findings.flatMap((finding) => finding.needs);

export async function doctor({ switches, readSettings, answer }: Invocation): Promise<number> {
  const settings = readSettings();
  let findings = await checkMachine(settings);
  const tried = new Set<string>();
  // What a desktop lacks shows only once there is a jail, so one round can uncover another.
  while (switches.fix) {
    const needs = listNeeds(findings).filter((need) => !tried.has(JSON.stringify(need)));
    if (needs.length === 0 || !(await installPackages(needs))) break;
    for (const need of needs) tried.add(JSON.stringify(need));
    findings = await checkMachine(settings);
  }
  const kernelDir = findings.find((finding) => finding.kernelDir)?.kernelDir;
  if (switches.fix && kernelDir) {
    say(`Downloading Debian's kernel into ${kernelDir}.`);
    await fetchKernel(kernelDir).catch((error: unknown) => say(messageOf(error)));
    findings = await checkMachine(settings);
  }
  answer({ findings }, formatTable(findings.map(({ state, name, note }) => [state, name, note])));
  if (listNeeds(findings).length > 0) say(installAdvice(listNeeds(findings)));
  return findings.some((finding) => finding.state === 'missing') ? EXIT.failed : EXIT.ok;
}
