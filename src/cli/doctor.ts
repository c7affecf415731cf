import { fileURLToPath } from 'node:url';
import { messageOf } from '../base/errors.ts';
import { checkMachine, type Finding, fetchKernel } from '../ops/machine/machine-check.ts';
import { type Need, planChrome, planRepairs, readSystem } from '../ops/machine/repairs.ts';
import { invalidSetting } from '../server/config/setting.ts';
import { readVariable } from '../server/config/settings.ts';
import { EXIT } from './exit-codes.ts';
import type { Invocation } from './invocation.ts';
import { adviseRepairs, offerRepair } from './repairing.ts';
import { formatTable, say } from './terminal.ts';

const listNeeds = (findings: Finding[]): Need[] => findings.flatMap((finding) => finding.needs);

export async function doctor({ switches, readSettings, answer }: Invocation): Promise<number> {
  const settings = readSettings();
  let findings = await checkMachine(settings);
  const mirror = readVariable(settings.env, 'AGENT_COMPUTER_BROWSER_MIRROR');
  if (mirror && !(/^https?:/.test(mirror) && URL.canParse(mirror))) {
    throw invalidSetting('AGENT_COMPUTER_BROWSER_MIRROR must be an http or https URL.');
  }
  const plan = (needs: Need[]) => planRepairs(needs, readSystem(), mirror);
  const tried = new Set<string>();
  let downloadFailure: string | undefined;
  // What a desktop lacks shows only once there is a jail, so one round can uncover another.
  while (switches.fix) {
    const needs = listNeeds(findings).filter((need) => !tried.has(JSON.stringify(need)));
    let hasTried = false;
    for (const repair of plan(needs)) {
      try {
        if (await offerRepair(repair, switches.yes === true)) hasTried = true;
      } catch (error) {
        downloadFailure = messageOf(error);
      }
    }
    if (!hasTried) break;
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
  const needs = listNeeds(findings);
  // To advise a download that has just failed would lead in a circle.
  const repairs = downloadFailure
    ? [...plan(needs.filter((need) => need !== 'browser')), planChrome(readSystem())]
    : plan(needs);
  const advice = [downloadFailure, adviseRepairs(repairs, agreeingCommand(settings.desktop))].filter(Boolean);
  if (advice.length > 0) say(advice.join('\n'));
  return findings.some((finding) => finding.state === 'missing') ? EXIT.failed : EXIT.ok;
}

/** The command is spelt out, because a clone does not put `agent-computer` on the PATH. */
function agreeingCommand(desktop: string): string[] {
  const main = fileURLToPath(new URL('main.js', import.meta.url));
  return [process.execPath, main, 'doctor', '--fix', '--yes', '--desktop', desktop];
}
