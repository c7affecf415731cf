import type { Picture } from '../../../ports/picture.ts';
import { OBSERVATION_CHARS, type Observation } from '../../../protocol/observation.ts';
import type { RunContext } from '../../run-context.ts';
import type { MessageHistory } from './message-history.ts';
import { untrusted } from './prompt.ts';
import type { Call, CallOf } from './tools.ts';

export interface Effect {
  text: string;
  acted?: boolean;
  page?: Observation;
  picture?: Picture;
}

/** Carries out one call. A refusal is thrown as the driver threw it. */
export async function executeCall(
  call: Exclude<Call, { type: 'finish' }>,
  run: RunContext,
  history: MessageHistory,
): Promise<Effect> {
  const { driver, signal } = run;
  signal.throwIfAborted();
  switch (call.type) {
    case 'observe': {
      const { find, cursor, mode } = call;
      return { text: 'Read.', page: await run.observe({ find, cursor, mode }) };
    }
    case 'screenshot':
      return { text: 'The screenshot follows.', picture: await driver.screenshot(signal) };
    case 'remember':
      return { text: history.remember(call.note) ? 'Noted.' : 'Not noted: your notes are full. Use write_file.' };
    case 'list_files': {
      const files = await driver.files(signal);
      const lines = files.slice(-100).map(({ name, size }) => `${name} (${size} bytes)`);
      return { text: lines.length > 0 ? untrusted(lines.join('\n')) : 'There are no files.' };
    }
    case 'read_file':
      return readFile(call, run, Math.min(OBSERVATION_CHARS, history.pageChars));
    case 'write_file': {
      const bytes = new TextEncoder().encode(call.text);
      const file = await driver.writeFile(call.name, bytes, signal, call.ifExists);
      return { text: `Saved ${file.name} (${file.size} bytes).` };
    }
    default: {
      const { observation, note } = await driver.act(call, signal);
      return { text: note ?? '', acted: true, page: observation };
    }
  }
}

async function readFile({ name, from, page }: CallOf<'read_file'>, run: RunContext, maxChars: number): Promise<Effect> {
  const { driver, signal } = run;
  if (page) return { text: `The picture of page ${page} follows.`, picture: await driver.drawPage(name, page, signal) };
  const {
    text,
    next,
    note,
    scannedPages: [scanned, ...others] = [],
  } = await driver.readText(name, { from, maxChars }, signal);
  const lines = [
    untrusted(text),
    note,
    next && `More follows from ${next}.`,
    scanned && `The picture of page ${scanned} follows.`,
    others.length > 0 && 'To see another scanned page, give its number as page.',
  ];
  const picture = scanned ? await driver.drawPage(name, scanned, signal) : undefined;
  return { text: lines.filter(Boolean).join('\n'), picture };
}

/** Describes a call by its element's role and name, because a ref means nothing once its page is gone. */
export function describeCall(call: Call, page: Observation | undefined): string {
  const { type, ...input } = call;
  const named = JSON.stringify(input, (key, value) => {
    const element = key === 'ref' && page?.elements.find(({ ref }) => ref === value);
    if (!element) return value;
    const equals = page?.elements.filter(({ role, name }) => role === element.role && name === element.name) ?? [];
    return `${element.role} ${element.name}${equals.length > 1 ? ` #${equals.indexOf(element) + 1}` : ''}`;
  });
  return named === '{}' ? type : `${type} ${named.replaceAll('"ref":', '"element":')}`;
}
