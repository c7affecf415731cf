import { posix } from 'node:path';
import type { FileText, SessionHandle } from '../sdk/index.ts';
import { makeFolder, writeNew } from './out-folder.ts';

const PART_CHARS = 1_000_000;

export async function readWholeText(session: SessionHandle, name: string): Promise<FileText> {
  const whole = await session.readText(name, { maxChars: PART_CHARS });
  while (whole.next !== undefined) {
    const { text, next, scannedPages = [] } = await session.readText(name, { from: whole.next, maxChars: PART_CHARS });
    whole.text += text;
    whole.next = next;
    whole.scannedPages?.push(...scannedPages);
  }
  return whole;
}

/** Saves pictures of a PDF's pages, and returns their paths. */
export async function savePages(
  session: SessionHandle,
  name: string,
  pages: number[],
  folder: string,
): Promise<string[]> {
  await makeFolder(folder);
  const paths: string[] = [];
  for (const page of pages) {
    paths.push(
      await writeNew(folder, `${posix.parse(name).name}-page-${page}.jpg`, await session.readPage(name, page)),
    );
  }
  return paths;
}
