import { checkModel } from '../ops/model-check.ts';
import { invalidSetting } from '../server/config/setting.ts';
import { EXIT } from './exit-codes.ts';
import type { Invocation } from './invocation.ts';
import { formatTable } from './terminal.ts';

export async function doctorModel({ switches, readSettings, answer }: Invocation): Promise<number> {
  if (switches.fix) throw invalidSetting('--model checks only the model. Run "doctor --fix" by itself.');
  const findings = await checkModel(readSettings());
  answer({ findings }, formatTable(findings.map(({ state, name, note }) => [state, name, note])));
  return findings.some(({ state }) => state === 'failed') ? EXIT.failed : EXIT.ok;
}
