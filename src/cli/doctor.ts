import { checkMachine, type Finding, type Need } from '../server/machine-check.ts';
import type { Invocation } from './program.ts';
import { installAdvice, installPackages } from './system-packages.ts';
import { print, printJson, say } from './terminal.ts';

const needsOf = (findings: Finding[]): Need[] => findings.flatMap((finding) => finding.needs);

export async function doctor({ options, settings }: Invocation): Promise<number> {
  const chromium = typeof settings.chromium === 'string' ? settings.chromium : undefined;
  const ffmpeg = typeof settings.ffmpeg === 'string' ? settings.ffmpeg : undefined;
  let findings = await checkMachine(chromium, ffmpeg);
  if (options.fix && needsOf(findings).length > 0 && (await installPackages(needsOf(findings)))) {
    findings = await checkMachine(chromium, ffmpeg);
  }
  if (options.json) printJson({ findings });
  else print(findings.map(({ state, name, note }) => `${state.padEnd(9)}${name.padEnd(12)}${note}`).join('\n'));
  if (needsOf(findings).length > 0) say(installAdvice(needsOf(findings)));
  return findings.some((finding) => finding.state === 'missing') ? 1 : 0;
}
