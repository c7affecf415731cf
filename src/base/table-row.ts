/** Writes a row as the page reader does, so that a bar or a line break in a cell cannot shift the columns. */
export function formatRow(cells: string[]): string {
  return cells.map((cell) => cell.replaceAll('|', '\\|').replace(/\r\n?|\n/g, '\\n')).join(' | ');
}
