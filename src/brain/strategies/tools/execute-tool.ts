import { clip } from '../../../base/text.ts';
import { ANY_ROLE } from '../../../protocol/action.ts';
import { describeReport } from '../../../protocol/action-reports.ts';
import { OBSERVATION_CHARS, type Observation, type Table } from '../../../protocol/observation.ts';
import { PAGE_MODE, type RunContext } from '../../run-context.ts';
import type { MessageHistory, ShownPicture } from './message-history.ts';
import { pageText, untrusted } from './prompt.ts';
import type { Call, CallOf } from './tools.ts';

const SAMPLE_ROWS = 3;

export interface Effect {
  text: string;
  acted?: boolean;
  page?: Observation;
  /** A search, a later part or another mode, which `text` holds. */
  reading?: Observation;
  table?: Table | undefined;
  picture?: ShownPicture;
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
      const { type, mode = PAGE_MODE, ...query } = call;
      const page = await run.observe({ ...query, mode });
      if (mode === PAGE_MODE && query.find === undefined && query.cursor === undefined) return { text: 'Read.', page };
      return { text: untrusted(clip(pageText(page), history.pageChars)), reading: page };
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
      const { observation, note = '', table } = await driver.act(call, signal, { mode: PAGE_MODE });
      // Rows that go into the result need not pass through the model.
      const shown =
        table && call.type === 'read_rows' && call.name ? { ...table, rows: table.rows.slice(0, SAMPLE_ROWS) } : table;
      const rows = shown ? `\n${untrusted(clip(describeReport({ table: shown }), history.pageChars))}` : '';
      return { text: note + rows, acted: true, page: observation, table };
    }
  }
}

async function readFile({ name, from, page }: CallOf<'read_file'>, run: RunContext, maxChars: number): Promise<Effect> {
  const { driver, signal } = run;
  const draw = async (number: number): Promise<ShownPicture> => ({
    ...(await driver.drawPage(name, number, signal)),
    isOfFile: true,
  });
  if (page) return { text: `The picture of page ${page} follows.`, picture: await draw(page) };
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
  const picture = scanned ? await draw(scanned) : undefined;
  return { text: lines.filter(Boolean).join('\n'), picture };
}

/** Describes a call by its element's role and name, because a ref means nothing once its page is gone. */
export function describeCall(call: Call, elements: Observation['elements']): string {
  const { type, ...input } = call;
  const named = JSON.stringify(input, (key, value) => {
    if (key === 'role' && value === ANY_ROLE) return undefined;
    const element = key === 'ref' && elements.find(({ ref }) => ref === value);
    if (!element) return value;
    const equals = elements.filter(({ role, name }) => role === element.role && name === element.name);
    return `${element.role} ${element.name}${equals.length > 1 ? ` #${equals.indexOf(element) + 1}` : ''}`;
  });
  return named === '{}' ? type : `${type} ${named.replaceAll('"ref":', '"element":')}`;
}
