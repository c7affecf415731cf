import { crc32, deflateRawSync } from 'node:zlib';

/** A ZIP archive of these parts. `claimedSize` replaces the true unzipped size of each. */
export function zipOf(parts, claimedSize?) {
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(parts)) {
    const [name, plain] = [Buffer.from(path), Buffer.from(content)];
    const packed = deflateRawSync(plain, { level: 1 });
    const common = fields(
      [20, 2],
      [0, 2],
      [8, 2],
      [0, 4],
      [crc32(plain), 4],
      [packed.length, 4],
      [claimedSize?.(path) ?? plain.length, 4],
      [name.length, 2],
      [0, 2],
    );
    entries.push(Buffer.concat([Buffer.from('PK\x03\x04'), common, name, packed]));
    directory.push(
      Buffer.concat([Buffer.from('PK\x01\x02\x14\0'), common, Buffer.alloc(10), fields([offset, 4]), name]),
    );
    offset += entries.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const end = fields([0, 4], [entries.length, 2], [entries.length, 2], [listing.length, 4], [offset, 4], [0, 2]);
  return Buffer.concat([...entries, listing, Buffer.from('PK\x05\x06'), end]);
}

function fields(...numbers) {
  return Buffer.concat(numbers.map(([value, length]) => Buffer.from(Uint32Array.of(value).buffer, 0, length)));
}

const relation = (type, target, more = '') =>
  `<Relationships><Relationship Id="r1" Type="a/${type}" Target="${target}"/>${more}</Relationships>`;
const STYLES = '<Relationship Id="r2" Type="a/styles" Target="styles.xml"/>';

export const workbookParts = (rows, styles = '') => ({
  '_rels/.rels': relation('officeDocument', 'xl/workbook.xml'),
  'xl/workbook.xml': '<workbook><sheets><sheet name="S" r:id="r1"/></sheets></workbook>',
  'xl/_rels/workbook.xml.rels': relation('worksheet', 'sheet.xml', STYLES),
  'xl/styles.xml': `<styleSheet>${styles}</styleSheet>`,
  'xl/sheet.xml': `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
});

export const wordParts = (body, styles = '') => ({
  '_rels/.rels': relation('officeDocument', 'word/document.xml'),
  'word/_rels/document.xml.rels': relation('styles', 'styles.xml'),
  'word/styles.xml': `<w:styles>${styles}</w:styles>`,
  'word/document.xml': `<w:document><w:body>${body}</w:body></w:document>`,
});
