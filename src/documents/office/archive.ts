import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import yauzl, { type Entry, type Options, type ZipFile } from 'yauzl';
import { LIMITS, overLimit, unreadable } from '../limits.ts';
import { createElementParser, type XmlElement } from './xml.ts';

const MAX_PARTS = 20_000;

export interface Relation {
  id: string;
  /** The last word of the type's address, such as `worksheet`. */
  type: string;
  path: string;
}

/** The ZIP archive of XML parts that an XLSX or DOCX file is. */
export class OfficeArchive {
  readonly #zip: ZipFile;
  readonly #entries = new Map<string, Entry>();
  #unzippedBytes = 0;

  private constructor(zip: ZipFile) {
    this.#zip = zip;
  }

  static async open(bytes: Uint8Array): Promise<OfficeArchive> {
    const content = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const zip = await promisify<Buffer, Options, ZipFile>(yauzl.fromBuffer)(content, { lazyEntries: true });
    if (zip.entryCount > MAX_PARTS) throw overLimit(`it has more than ${MAX_PARTS} parts`);
    const archive = new OfficeArchive(zip);
    await new Promise((resolve, reject) => {
      zip.on('end', resolve).on('error', reject);
      zip.on('entry', (entry: Entry) => {
        archive.#entries.set(entry.fileName.toLowerCase(), entry);
        zip.readEntry();
      });
      zip.readEntry();
    });
    return archive;
  }

  /** Lists the parts that a part refers to. The archive's own are those of the empty path. */
  async relations(path: string): Promise<Relation[]> {
    const { dir, base } = posix.parse(path);
    const listPath = posix.join(dir, '_rels', `${base}.rels`);
    const listed = this.#entries.has(listPath.toLowerCase()) ? await this.elements(listPath, ['Relationship']) : [];
    return listed.map(({ attributes: { Id = '', Type = '', Target = '' } }) => ({
      id: Id,
      type: posix.basename(Type),
      path: posix.resolve('/', dir, Target).slice(1),
    }));
  }

  /** With no path there are none, which suits a part that a file may lack. */
  async elements(path: string | undefined, names: string[]): Promise<XmlElement[]> {
    const found: XmlElement[] = [];
    await this.visit(path, names, (element) => found.push(element));
    return found;
  }

  async visit(path: string | undefined, names: string[], visit: (element: XmlElement) => void): Promise<void> {
    if (path === undefined) return;
    const entry = this.#entries.get(path.toLowerCase());
    if (!entry) throw unreadable('it is damaged (a part is missing)');
    // The library stops at an entry that is larger than it says, so a bomb is refused before any of it is unzipped.
    this.#unzippedBytes += entry.uncompressedSize;
    if (this.#unzippedBytes > LIMITS.unzippedMb * 2 ** 20) throw overLimit(`it unzips to over ${LIMITS.unzippedMb} MB`);
    const stream = await promisify<Entry, Readable>(this.#zip.openReadStream).call(this.#zip, entry);
    const parser = createElementParser(names, visit);
    let decoder: TextDecoder | undefined;
    await new Promise((resolve, reject) => {
      stream.on('end', resolve).on('error', reject);
      stream.on('data', (chunk: Buffer) => {
        try {
          decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
          parser.write(decoder.decode(chunk, { stream: true }));
        } catch (error) {
          stream.pause();
          reject(error);
        }
      });
    });
    parser.close();
  }
}
