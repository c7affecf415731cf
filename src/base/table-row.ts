/** Escapes what would pass for the edge of a cell or of a row. */
export function escapeCell(text: string): string {
  return text.replace(/\\(?=[n|\\\r\n])|\|/g, '\\$&').replace(/\r\n?|\n/g, '\\n');
}

/** Writes a row so that a bar or a line break in a cell cannot shift the columns. */
export function formatRow(cells: string[]): string {
  return cells.map(escapeCell).join(' | ');
}

/** Turns a written row back into running text, in which a cell's line break is a space. Other lines are unchanged. */
export function unescapeRow(line: string): string {
  return / \|( |$)/.test(line) ? line.replace(/\\([n|\\])/g, (_, sign: string) => (sign === 'n' ? ' ' : sign)) : line;
}
