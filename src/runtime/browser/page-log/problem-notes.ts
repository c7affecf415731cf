import { clip } from '../../../base/text.ts';
import { describeEntry, type PageLogEntry } from '../../../protocol/page-log.ts';
import type { PageProblem } from '../../gate/surface.ts';

const MAX_OF_A_KIND = 3;
const MAX_CHARS = 200;
const MAX_REMEMBERED = 1000;

function problemOf(entry: PageLogEntry): PageProblem {
  if (entry.kind === 'request') {
    const path = URL.canParse(entry.url) ? new URL(entry.url).pathname : entry.url;
    return { label: 'A request of the page failed', detail: describeEntry({ ...entry, url: clip(path, MAX_CHARS) }) };
  }
  const label = entry.level === 'exception' ? 'A script of the page failed' : 'The page logged an error';
  return { label, detail: JSON.stringify(clip(entry.text, MAX_CHARS)) };
}

/** Tells each problem once in an action's note. A page that repeats an error at every click would drown the rest. */
export class ProblemNotes {
  readonly #told = new Set<string>();

  choose(entries: PageLogEntry[]): PageProblem[] {
    const chosen: PageProblem[] = [];
    for (const entry of entries) {
      const problem = problemOf(entry);
      const sameKind = chosen.filter(({ label }) => label === problem.label);
      // A request or a script that fails again has failed the action again.
      const isNoise = entry.kind === 'console' && entry.level === 'error' && this.#told.has(problem.detail);
      if (isNoise || sameKind.length >= MAX_OF_A_KIND || sameKind.some(({ detail }) => detail === problem.detail))
        continue;
      chosen.push(problem);
      this.#told.add(problem.detail);
    }
    if (this.#told.size > MAX_REMEMBERED) this.#told.clear();
    return chosen;
  }
}
