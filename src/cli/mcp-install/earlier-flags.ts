import { isDeepStrictEqual } from 'node:util';

/** A server takes only one of these, so any of them replaces the others. */
const BROWSER_FLAGS = ['--chromium', '--remote-cdp', '--steel-url'];

/** Each flag is its name and its value, if it has one, as they were written. */
type FlagWords = string[];

function nameOf([word = '']: FlagWords): string {
  const [name = ''] = word.split('=');
  return BROWSER_FLAGS.includes(name) ? 'browser' : name;
}

function groupFlags(words: string[]): FlagWords[] {
  const flags: FlagWords[] = [];
  for (const word of words) {
    if (word.startsWith('--') || flags.length === 0) flags.push([word]);
    else flags.at(-1)?.push(word);
  }
  return flags;
}

/** Returns the words after `mcp`. An entry that goes through a shell or a container has settings that we cannot see. */
export function readEarlierFlags({ command, args = [] }: Record<string, unknown> = {}): string[] {
  const words = Array.isArray(args) ? args.map(String) : [String(args)];
  const at = words.indexOf('mcp');
  const wordsBefore = command === 'wsl.exe' ? 5 : 1;
  if (at >= 0 && at <= wordsBefore) return words.slice(at + 1);
  // A program's name alone holds no setting.
  if (words.length <= 1 && !/(^|\s)-/.test(words.join())) return [];
  throw new Error(
    'its "agent-computer" is started in a way of your own, whose arguments would be lost. Rename or remove that entry',
  );
}

/** Earlier flags keep their places unless they are given anew. `account` tells the user what became of each. */
export function mergeFlags(earlierWords: string[], givenWords: string[]): { words: string[]; account: string[] } {
  const [earlier, given] = [groupFlags(earlierWords), groupFlags(givenWords)];
  const words: string[] = [];
  const kept: string[] = [];
  const account: string[] = [];
  for (const name of new Set([...earlier, ...given].map(nameOf))) {
    const [old = [], anew = []] = [earlier, given].map((flags) => flags.filter((flag) => nameOf(flag) === name).flat());
    words.push(...(anew.length > 0 ? anew : old));
    if (anew.length === 0) kept.push(...old);
    else if (old.length === 0) account.push(`Added ${anew.join(' ')}.`);
    else if (!isDeepStrictEqual(old, anew)) account.push(`Replaced ${old.join(' ')} with ${anew.join(' ')}.`);
  }
  if (kept.length > 0) account.push(`Kept ${kept.join(' ')}. To drop a flag, remove it from the entry's "args".`);
  return { words, account };
}
