import { codePoint } from 'dingbat-to-unicode';

/** Programs move a symbol font's codes up by this much, into Unicode's private area. */
const PRIVATE_OFFSET = 0xf000;
const FONT_NAME = /^(?:[A-Z]{6}\+)?(symbol|webdings|wingdings) ?([23])?(?:MT)?(?:[-,].*)?$/i;
/** Linux draws Symbol with this copy of it. */
const SYMBOL_COPY = /StandardSym(bolsPS|L)/;
/** The exact matches for these boxes and marks are characters that few readers know. */
const FAMILIAR: Record<string, string> = { '🗹': '☑', '🗷': '☒', '🗵': '☒', '🞎': '☐', '🞏': '☐', '🗶': '✗', '🗴': '✗' };

/** Returns the family of a font that draws other signs than its letters, from its name in an Office file or a PDF. */
export function symbolFamily(font = ''): string | undefined {
  return FONT_NAME.exec(font.replace(SYMBOL_COPY, 'Symbol'))?.slice(1).join(' ').trim().toLowerCase();
}

/** Returns the signs that a font draws for this text. In the Symbol font, `m` is `μ`. */
export function shownIn(font: string | undefined, text: string): string {
  const family = symbolFamily(font);
  if (!family) return text;
  return text.replace(/[!-~\x80-\x9f\xa1-\xff\uF020-\uF0FF]/g, (character) => {
    const sign = codePoint(family, character.charCodeAt(0) % PRIVATE_OFFSET)?.string ?? '\uFFFD';
    return FAMILIAR[sign] ?? sign;
  });
}
