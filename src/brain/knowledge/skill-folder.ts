import { z } from 'zod';
import { messageOf } from '../../base/errors.ts';
import { squeeze } from '../../base/text.ts';
import { invalidInput, storableText } from '../../protocol/fields.ts';
import type { Skill, SkillFiles } from '../../protocol/knowledge.ts';
import { parsePlaybook } from '../playbook/parse.ts';
import { FENCE, invalidFile, parseFrontMatter, splitLines } from './front-matter.ts';

const FILE = 'SKILL.md';
const MAX_PLAYBOOKS = 20;
const PLAYBOOK = /\.(ya?ml|json)$/i;
/** These files are skipped, because systems, repositories and editors leave them in a folder. */
const CLUTTER = /(^|\/)(\.[^/]*(\/.*)?|__MACOSX\/.*|thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.\w+)?)$/i;

const Head = z.object({
  name: storableText(64).regex(/^[\p{L}\d][\p{L}\d _.-]*$/u, 'must be letters, digits, spaces, dots and dashes'),
  description: storableText(1024).transform(squeeze),
  playbooks: z
    .array(z.string().regex(/^\w[\w./-]*$/, "must be a file in the skill's folder"))
    .max(MAX_PLAYBOOKS)
    .default([]),
  instructions: storableText(20_000),
});

/** Parses SKILL.md. `playbooks` lists the files that its front matter names, which an install from a URL fetches. */
export function readSkillFile(text: string): z.infer<typeof Head> {
  const lines = splitLines(text, FILE);
  const open = lines.findIndex((line) => line.trim() !== '');
  const close = lines.findIndex((line, index) => index > open && FENCE.test(line));
  if (!FENCE.test(lines[open] ?? '') || close === -1) {
    throw invalidFile(FILE, open + 1, 'a skill starts with "---", then its name and description, then "---".');
  }
  const fields = parseFrontMatter(lines.slice(open + 1, close), FILE, open + 1);
  const head = Head.safeParse({ ...fields, instructions: lines.slice(close + 1).join('\n') });
  if (head.success) return head.data;
  throw invalidFile(FILE, undefined, invalidInput(head.error).message);
}

const fileNameOf = (path: string): string => path.split(/[/\\]/).at(-1) ?? '';

/** Checks a folder: SKILL.md, playbooks, and nothing that could be run. Throws `invalid_request`. */
export function readSkill(files: SkillFiles): Skill {
  const entries = Object.entries(files).filter(([path]) => !CLUTTER.test(path.replace(/^\.\//, '')));
  const [main, second] = entries.filter(([path]) => fileNameOf(path).toLowerCase() === FILE.toLowerCase());
  if (!main || second) throw invalidFile('files', undefined, `a skill has exactly one ${FILE}.`);
  const { playbooks: listed, ...head } = readSkillFile(main[1]);

  const playbooks = new Map<string, string>();
  for (const [path, text] of entries.filter((entry) => entry !== main)) {
    if (!PLAYBOOK.test(path))
      throw invalidFile(path, undefined, `a skill holds only ${FILE} and playbooks in YAML or JSON, and never code.`);
    if (playbooks.has(fileNameOf(path))) throw invalidFile(path, undefined, 'another playbook has this name.');
    if (playbooks.size === MAX_PLAYBOOKS)
      throw invalidFile('files', undefined, `a skill holds at most ${MAX_PLAYBOOKS} playbooks.`);
    try {
      parsePlaybook(text);
    } catch (error) {
      throw invalidFile(path, undefined, messageOf(error));
    }
    playbooks.set(fileNameOf(path), text);
  }
  const missing = listed.find((path) => !playbooks.has(fileNameOf(path)));
  if (missing) throw invalidFile(FILE, undefined, `it lists ${missing}, which was not given with it.`);
  return { ...head, playbooks: Object.fromEntries(playbooks) };
}
