import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline/promises';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Repair } from '../ops/machine/repairs.ts';
import { say } from './terminal.ts';

type Commands = Extract<Repair, { kind: 'commands' }>;

const isRoot = (): boolean => process.getuid?.() === 0;

/**
 * Asks, unless the answer is given or root only installs programs, and then repairs. Says whether it tried. Throws if a
 * download fails.
 */
export async function offerRepair(repair: Repair, isAgreed: boolean): Promise<boolean> {
  if (repair.kind === 'by-hand') return false;
  const needsNoQuestion = isAgreed || (isRoot() && !(repair.kind === 'commands' && repair.isFarReaching));
  if (needsNoQuestion) say(`${repair.question} Yes.`);
  else if (!(await confirm(repair.question))) return false;
  if (repair.kind === 'download') await repair.run();
  else runCommands(repair);
  return true;
}

/** Gives one message with all that is left to do. `agreeing` is the command that repairs without asking. */
export function adviseRepairs(repairs: Repair[], agreeing?: string[]): string {
  const scripts = repairs.flatMap((repair) => (repair.kind === 'commands' ? withSudo(repair) : []));
  const commands = agreeing && repairs.some(({ kind }) => kind === 'download') ? [agreeing] : scripts;
  const script = commands.map((words) => words.map(quote).join(' ')).join(' &&\n  ');
  const advice = repairs.flatMap((repair) => (repair.kind === 'by-hand' ? repair.advice : []));
  return [...advice, ...(script ? [`To install what is missing, run:\n\n  ${script}\n`] : [])].join('\n');
}

function runCommands(repair: Commands): void {
  for (const [program = '', ...args] of withSudo(repair)) {
    // The output goes to stderr, which leaves stdout to `--json`.
    const { status, error } = spawnSync(program, args, { stdio: ['inherit', 2, 2] });
    if (error) say(`Could not run ${program}: ${error.message}`);
    // One dead source of packages fails the update, and seldom the install.
    if (status !== 0 && args.at(-1) !== 'update') return;
  }
}

function withSudo({ commands, needsRoot }: Commands): string[][] {
  return commands.map((words) => (needsRoot && !isRoot() ? ['sudo', ...words] : words));
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [Y/n] `).catch(ignoreError('asking at the terminal'));
  terminal.close();
  return answer !== undefined && /^(y(es)?)?$/i.test(answer.trim());
}
