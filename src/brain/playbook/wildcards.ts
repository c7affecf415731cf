import { comparable } from '../../base/text.ts';

/** Whether a text holds, or with `isWhole` is, the pattern's words in order. A `*` stands for any text. */
export function isLike(text: string, pattern: string, { isWhole = false } = {}): boolean {
  const whole = comparable(text);
  const runs = comparable(pattern).split('*');
  if (isWhole && runs.length === 1) return whole === runs[0];
  if (isWhole && !(whole.startsWith(runs[0] ?? '') && whole.endsWith(runs.at(-1) ?? ''))) return false;
  let from = 0;
  for (const run of isWhole ? runs : runs.map((each) => each.trim())) {
    const at = whole.indexOf(run, from);
    if (at < 0) return false;
    from = at + run.length;
  }
  return true;
}
