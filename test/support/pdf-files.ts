const font = (name, more = '') => `/${name} << /Type /Font /Subtype /Type1 /BaseFont /${name} ${more} >>`;
const AS_LETTERS = '/Encoding /WinAnsiEncoding';
const RESOURCES = `/Resources << /XObject << /Form 3 0 R >> /ExtGState << /Faint << /ca 0.3 >> /Multiply << /BM /Multiply >> >>
  /Font << ${font('Helvetica')} ${font('Symbol')} ${font('ZapfDingbats')}
  ${font('StandardSymbolsPS', AS_LETTERS)} ${font('Wingdings', AS_LETTERS)} >> >>`;
const stream = (content, more = '') => `<< /Length ${content.length} ${more} >>\nstream\n${content}\nendstream`;

export const textAt = (x, y, text) => ` BT /Helvetica 12 Tf ${x} ${y} Td (${text}) Tj ET `;

/** A PDF whose pages have these drawing commands. `/Form Do` draws those of `form`, which `group` may make a group. */
export function pdfOf(pages, form = '', { group = '', annotations = [] } = {}) {
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${4 + 2 * at} 0 R`).join(' ')}] >>`,
    stream(form, `/Subtype /Form /BBox [0 0 612 792] ${group}`),
    ...pages.flatMap((content, at) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${5 + 2 * at} 0 R ${RESOURCES}
        /Annots [${annotations[at] ?? ''}] >>`,
      stream(content),
    ]),
  ];
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.7\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF`, 'latin1');
}
