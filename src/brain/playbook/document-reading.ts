import { comparable } from '../../base/text.ts';
import type { FileEntry } from '../../protocol/file.ts';
import type { RunContext } from '../run-context.ts';
import { faultAtRun } from './kept-values.ts';
import type { Stage } from './stage.ts';
import { isLike } from './wildcards.ts';

const PART_CHARS = 1_000_000;
const MAX_PARTS = 2;

/**
 * Returns the file of this name. With a `*`, only files that came during this run count, so that an earlier row's
 * download is not taken for this one's.
 */
export async function findFile(run: RunContext, pattern: string, stage: Stage): Promise<FileEntry | undefined> {
  const files = await run.driver.files(run.signal);
  const arrived = stage.noteFiles(files);
  const given = run.driver.givenFiles?.() ?? [];
  const fits = ({ name }: FileEntry): boolean => isLike(name, pattern, { isWhole: true });
  // A download whose name was taken is numbered, as in "invoice (2).pdf".
  const isRenamed = ({ name }: FileEntry): boolean =>
    comparable(name.replace(/ \(\d+\)(?=(\.\w+)*$)/, '')) === comparable(pattern);
  const older = pattern.includes('*') ? given.findLast(fits) : files.find(({ name }) => name === pattern);
  return arrived.findLast((file) => fits(file) || isRenamed(file)) ?? older;
}

export async function readDocument(run: RunContext, { name }: FileEntry): Promise<string> {
  let text = '';
  let from: number | undefined = 0;
  for (let part = 0; from !== undefined; part++) {
    if (part === MAX_PARTS) throw faultAtRun(`${name} has more than ${PART_CHARS * MAX_PARTS} characters`);
    const read = await run.driver.readText(name, { from, maxChars: PART_CHARS }, run.signal);
    if (read.scannedPages?.length)
      throw faultAtRun(`page ${read.scannedPages[0]} of ${name} is a scan, and has no text`);
    text += read.text;
    from = read.next;
  }
  return text;
}
