import { ignoreError } from '../../base/ignored-errors.ts';
import { clip } from '../../base/text.ts';
import { anySignal } from '../../base/waiting.ts';
import { redactAddresses } from '../../guard/redact-addresses.ts';
import type { Picture } from '../../ports/picture.ts';
import { EVIDENCE_FOLDER, type Evidence } from '../../protocol/evidence.ts';
import type { RequestEntry } from '../../protocol/page-log.ts';
import type { Failure } from '../../protocol/result.ts';
import type { RunContext } from '../run-context.ts';
import { readAlerts } from './page-signs.ts';

const MAX_TEXT_CHARS = 50_000;
const MAX_ENTRIES = 20;
/** A computer that runs many rows keeps room for their downloads. */
const MAX_EVIDENCE_FILES = 500;
const GATHERING_MS = 20_000;

export function extensionOf({ mediaType }: Picture): string {
  return mediaType === 'image/png' ? 'png' : 'jpg';
}

/**
 * Keeps what the page showed when a step failed, among the session's files, which only its hirer can read. Returns the
 * name of the account. Whatever the computer cannot give is left out.
 */
export async function keepEvidence(run: RunContext, failure: Failure, afterSeq: number): Promise<string | undefined> {
  const { driver } = run;
  const signal = anySignal(run.signal, AbortSignal.timeout(GATHERING_MS));
  const skip = ignoreError('keeping the evidence of a failure');
  const kept = (await driver.files(signal).catch(skip))?.filter(({ name }) => name.startsWith(EVIDENCE_FOLDER)) ?? [];
  if (kept.length >= MAX_EVIDENCE_FILES) return undefined;
  const stem = `${EVIDENCE_FOLDER}${kept.filter(({ name }) => name.endsWith('.json')).length + 1}-step-${failure.step}`;

  const page = await driver.observe({ mode: 'text', maxChars: MAX_TEXT_CHARS }, signal).catch(skip);
  const alerts = await readAlerts({ ...run, signal });
  const entries =
    (await driver.pageLog({ limit: 500 }, signal).catch(skip))?.entries.filter(({ seq }) => seq > afterSeq) ?? [];
  const picture = await driver.screenshot(signal).catch(skip);
  const pictureFile =
    picture && (await driver.writeFile(`${stem}.${extensionOf(picture)}`, picture.bytes, signal, 'rename').catch(skip));
  const hasFailed = ({ status, error }: RequestEntry): boolean => (status ? status >= 400 : error !== 'cancelled');
  const evidence: Evidence = {
    failure: { ...failure, reason: redactAddresses(failure.reason) },
    url: page && redactAddresses(page.url),
    title: page?.title,
    text: page && redactAddresses(clip(page.text, MAX_TEXT_CHARS)),
    alerts: alerts.map(({ text, tone }) => ({ text, isError: tone === 'error' || tone === 'validation' })),
    requests: entries
      .filter((entry) => entry.kind === 'request')
      .filter(hasFailed)
      .slice(-MAX_ENTRIES),
    console: entries
      .filter((entry) => entry.kind === 'console')
      .filter(({ level }) => /error|exception/.test(level))
      .slice(-MAX_ENTRIES),
    picture: pictureFile?.name,
  };
  const content = Buffer.from(JSON.stringify(evidence, null, 2));
  return (await driver.writeFile(`${stem}.json`, content, signal, 'rename').catch(skip))?.name;
}
