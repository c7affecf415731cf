import { AgentComputerError } from '../base/errors.ts';
import type { Evidence } from '../protocol/evidence.ts';
import { describeEntry } from '../protocol/page-log.ts';
import { summarizeFailure } from '../sdk/failure-words.ts';
import { attach } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { makeFolder, writeNew } from './out-folder.ts';

function describeEvidence({ failure, alerts, requests, console: errors, text }: Evidence, picture?: string): string {
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? [`\n${title}:`, ...lines] : []);
  return [
    summarizeFailure(failure),
    failure.reason,
    ...section(
      'Alerts',
      alerts.map((alert) => alert.text),
    ),
    ...section('Failed requests', requests.map(describeEntry)),
    ...section('Console errors', errors.map(describeEntry)),
    ...section('Text', text ? [text] : []),
    ...section('Picture', picture ? [picture] : []),
  ].join('\n');
}

/** Prints what the page showed at each failed step. A batch's session may have several. */
export async function showFailures(invocation: Invocation): Promise<void> {
  const session = (await attach(invocation)).getSession(invocation.args[0] ?? '');
  const { out } = invocation.options;
  const failures: Evidence[] = [];
  const accounts: string[] = [];
  for (const { instructions, result } of (await session.info()).results) {
    const evidence = result?.failure && (await session.evidence(result.failure));
    if (!evidence) continue;
    let picture = evidence.picture && `${evidence.picture} (add --out DIR to save it)`;
    if (out !== undefined && evidence.picture) {
      await makeFolder(out);
      picture = await writeNew(out, evidence.picture, await session.readFile(evidence.picture));
    }
    const asked = instructions.flatMap(({ seq, text }) => (seq > 0 ? [`${text}:`] : []));
    failures.push(evidence);
    accounts.push([...asked, describeEvidence(evidence, picture)].join('\n'));
  }
  if (failures.length === 0)
    throw new AgentComputerError('not_found', "No playbook's step has failed in this session.");
  invocation.answer({ failures }, accounts.join('\n\n'));
}
