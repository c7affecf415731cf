import type { Extracted } from './extracted.ts';
import { kindOf } from './file-kind.ts';
import { hasNoText, unreadable } from './limits.ts';
import { readPlainText } from './plain-text.ts';

/** Each format's library is loaded only when a file needs it. */
export async function extractText({ name, bytes }: { name: string; bytes: Uint8Array }): Promise<Extracted> {
  const kind = kindOf(name, bytes);
  if (kind === 'pdf') return (await import('./pdf/pdf-text.ts')).readPdf(bytes);
  if (kind === 'zip') return readOfficeFile(bytes);
  if (kind === 'compound') {
    const isEncrypted = Buffer.from(bytes).includes('EncryptedPackage', 0, 'utf16le');
    if (isEncrypted) throw unreadable('it is encrypted. Save a copy without its password');
    throw hasNoText('it is in an old Office format. Save it as XLSX or DOCX');
  }
  const extracted = readPlainText(bytes);
  const promised = /\.(pdf|xlsx|docx)$/i.exec(name)?.[1]?.toUpperCase();
  // A site that has logged its user out often sends a page under the document's name.
  return promised ? { ...extracted, note: `It is plain text, and not the ${promised} that its name says.` } : extracted;
}

async function readOfficeFile(bytes: Uint8Array): Promise<Extracted> {
  const archive = await (await import('./office/archive.ts')).OfficeArchive.open(bytes);
  const main = (await archive.relations('')).find(({ type }) => type === 'officeDocument')?.path ?? '';
  if (/^xl\/.*\.xml$/i.test(main)) {
    return { format: 'xlsx', text: await (await import('./office/workbook.ts')).readWorkbook(archive, main) };
  }
  if (/^word\//i.test(main)) {
    return { format: 'docx', text: await (await import('./office/word-document.ts')).readWordDocument(archive, main) };
  }
  throw hasNoText('it is a ZIP archive, and not an XLSX or DOCX file');
}
