/** A gap between letters that is wider than this, in line heights, is a space. */
const WORD_GAP = 0.12;
/** A gap that is wider than this separates columns. Where a file writes its spaces out, any other gap does. */
const COLUMN_GAP = { withSpace: 0.95, unspaced: 0.7, spaceLeftOut: 0.2 };
const LIST_MARK = /^([•◦‣·*\p{So}]|\(?(\d{1,3}|[a-z]|[ivx]{1,4})[.)]|\[[x ]\])$/iu;
const RIGHT_TO_LEFT = /[\p{Script=Hebrew}\p{Script=Arabic}]/u;

/** Text at its place on a page that is turned upright, where y grows downwards. */
export interface Piece {
  text: string;
  left: number;
  right: number;
  middle: number;
  height: number;
  /** Its place in the order in which the file's text is read. */
  order: number;
  /** Whether the file has a space character before it. */
  followsSpace: boolean;
}

export interface Line {
  /** The runs of words, from left to right, that wide gaps separate. */
  cells: Piece[];
  middle: number;
  height: number;
}

export function groupIntoLines(letters: Piece[]): Line[] {
  const writesSpaces = letters.filter(({ followsSpace }) => followsSpace).length > letters.length / 50;
  const rows: { words: Piece[]; middle: number; height: number }[] = [];
  for (const word of joinWords(letters).sort((a, b) => a.middle - b.middle)) {
    const row = rows.at(-1);
    if (row && word.middle - row.middle < Math.min(row.height, word.height) * 0.6) row.words.push(word);
    else rows.push({ words: [word], middle: word.middle, height: word.height });
  }
  return rows.map(({ words, ...place }) => ({ ...place, cells: joinCells(words, writesSpaces) }));
}

/** Letters are joined in the file's own order, so that text which is drawn over other text is not shuffled into it. */
function joinWords(letters: Piece[]): Piece[] {
  const words: Piece[] = [];
  for (const [index, letter] of letters.entries()) {
    const word = words.at(-1);
    const gap = word ? Math.max(letter.left - word.right, word.left - letter.right) : 0;
    const isNear = word && gap < word.height * WORD_GAP && Math.abs(letter.middle - word.middle) < word.height * 0.45;
    const goesBack = word && letter.right < word.right - word.height / 2 && !RIGHT_TO_LEFT.test(word.text.slice(-8));
    if (!word || !isNear || goesBack || letter.followsSpace) {
      words.push({ ...letter });
    } else {
      word.text += (isRaised(letter, letters[index - 1] ?? letter) ? '^' : '') + letter.text;
      word.left = Math.min(word.left, letter.left);
      word.right = Math.max(word.right, letter.right);
    }
  }
  return words;
}

/** A footnote's mark or an exponent would otherwise read as one more digit of the figure before it. */
function isRaised({ text, middle, height }: Piece, before: Piece): boolean {
  return /\d/.test(text) && height < before.height * 0.85 && before.middle - middle > before.height * 0.15;
}

function joinCells(words: Piece[], writesSpaces: boolean): Piece[] {
  const cells: { first: Piece; words: Piece[]; right: number }[] = [];
  for (const word of words.sort((a, b) => a.left - b.left)) {
    const cell = cells.at(-1);
    const isSpaced = word.followsSpace || RIGHT_TO_LEFT.test(word.text);
    const widest = isSpaced ? COLUMN_GAP.withSpace : writesSpaces ? COLUMN_GAP.spaceLeftOut : COLUMN_GAP.unspaced;
    const gap = cell ? (word.left - cell.right) / Math.min(word.height, cell.first.height) : 0;
    const followsMark = cells.length === 1 && cell?.words.length === 1 && LIST_MARK.test(cell.first.text) && gap < 2;
    if (cell && (gap < widest || followsMark)) {
      cell.words.push(word);
      cell.right = Math.max(cell.right, word.right);
    } else {
      cells.push({ first: word, words: [word], right: word.right });
    }
  }
  return cells.map(({ first, words: all, right }) => {
    if (all.some(({ text }) => RIGHT_TO_LEFT.test(text))) all.sort((a, b) => a.order - b.order);
    return { ...first, right, text: all.map(({ text }) => text).join(' ') };
  });
}
