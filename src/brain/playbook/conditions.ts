import { comparable } from '../../base/text.ts';
import { isBadNews, isGoodNews } from '../../guard/app-news.ts';
import { isWrite } from '../../guard/writing-requests.ts';
import { targetInWords } from '../../protocol/action.ts';
import type { RunContext } from '../run-context.ts';
import { findFile, readDocument } from './document-reading.ts';
import { findBroken, findLate } from './failure.ts';
import { isReadable, lookFor, readLines, showsText } from './page-reading.ts';
import { readWording } from './page-signs.ts';
import { type Condition, type Expect, hasCondition } from './playbook.ts';
import type { Mismatch, Stage } from './stage.ts';
import { hasSucceeded } from './submits.ts';
import { findPiecesOf, withoutValues } from './unmarked-answers.ts';
import { isLike } from './wildcards.ts';

const PASSED_MESSAGES = /Shown for a moment, and gone now: (.*)/;
const NEW_FILE = /" \(\d+ bytes\)\./;

/** One part of a condition. With `isInDoubt` it neither holds nor is known not to. */
interface Finding {
  holds: boolean;
  /** The words for how things are, whether it holds or not. */
  account: string;
  isInDoubt?: boolean | undefined;
}

function contains(whole: string, part: string): boolean {
  return comparable(whole).includes(comparable(part));
}

function showing(holds: boolean, where: string, what: string): Finding {
  return { holds, account: `${where} ${holds ? 'still shows' : 'does not show'} "${what}"` };
}

function comparing(value: string, equals: string | undefined, what: string): Finding {
  const holds = equals === undefined ? value.trim() !== '' : comparable(value) === comparable(equals);
  return { holds, account: `${what} is "${value}"${holds || equals === undefined ? '' : `, and not "${equals}"`}` };
}

/** "Customer * saved" also fits "Customer Ann not saved". */
function negates(line: string, pattern: string, { submits }: Stage): boolean {
  return !isBadNews(pattern) && isBadNews(withoutValues(line, submits.values));
}

/** A namesake's record may have had the new control already. The one that was clicked is then known by having gone. */
async function hasSubmitGone(run: RunContext, { submitted }: Stage): Promise<boolean> {
  if (submitted?.type !== 'click' || !submitted.target || !submitted.anchor) return false;
  const { isThere, isInDoubt } = await lookFor(run, submitted.target, submitted.anchor);
  return !isThere && !isInDoubt;
}

async function showsEntry(run: RunContext, { submits }: Stage, text: string): Promise<boolean> {
  if (!submits.values.includes(text.trim())) return false;
  return findPiecesOf(text, (await readWording(run))?.texts ?? []).length > 0;
}

/** With `isProof`, the condition is to show that the app took a submit. */
async function examine(run: RunContext, stage: Stage, condition: Condition, isProof = false): Promise<Finding[]> {
  const { text, like, url, title, target, anchor, file, value, equals, absent } = condition;
  const findings: Finding[] = value === undefined ? [] : [comparing(value, equals, 'the value')];
  if (url !== undefined || title !== undefined) {
    const page = await run.observe({ maxChars: 500 });
    const inWords = (holds: boolean, part: string): string =>
      `which ${holds ? 'contains' : 'does not contain'} "${part}"`;
    if (url !== undefined) {
      const holds = page.url.includes(url) || page.url.includes(encodeURI(url.toWellFormed()));
      findings.push({ holds, account: `the address is ${page.url}, ${inWords(holds, url)}` });
    }
    if (title !== undefined) {
      const holds = contains(page.title, title);
      findings.push({ holds, account: `the title is "${page.title}", ${inWords(holds, title)}` });
    }
  }
  if (file !== undefined) findings.push(...(await examineFile(run, stage, file, condition)));
  else {
    const passed = absent ? '' : (PASSED_MESSAGES.exec(stage.note)?.[1] ?? '');
    if (text !== undefined) {
      const isShown = contains(passed, text) || (await showsText(run, text));
      findings.push(showing(isShown || (isProof && (await showsEntry(run, stage, text))), 'the page', text));
    }
    if (like !== undefined) {
      const fits = (line: string): boolean => isLike(line, like) && !(isProof && negates(line, like, stage));
      const holds = fits(passed) || (await readLines(run, like)).some(fits);
      findings.push(showing(holds, 'the page', like));
    }
  }
  if (target) {
    const { isThere, value: held, problem, isInDoubt, hasMore } = await lookFor(run, target, anchor);
    const what = targetInWords(target);
    const account = problem ?? `the page ${isThere ? 'still has' : 'has no'} ${what}`;
    const isCompared = isThere && equals !== undefined && value === undefined;
    if (isProof && hasMore && (await hasSubmitGone(run, stage))) findings.push({ holds: true, account });
    else findings.push(isCompared ? comparing(held ?? '', equals, what) : { holds: isThere, account, isInDoubt });
  }
  // A page that is loading, or is behind a browser's dialog, shows nothing, which proves no absence.
  const readsPage = target !== undefined || (file === undefined && (text ?? like) !== undefined);
  if (absent && readsPage && !(await isReadable(run)))
    findings.push({ holds: false, account: 'the page cannot be read', isInDoubt: true });
  return findings;
}

async function examineFile(run: RunContext, stage: Stage, name: string, { text, like }: Condition): Promise<Finding[]> {
  const file = await findFile(run, name, stage);
  const isRead = (text ?? like) !== undefined;
  if (!file) return [{ holds: false, account: `the session has no file ${name}`, isInDoubt: isRead }];
  if (!isRead) return [{ holds: true, account: `the session has the file ${file.name}` }];
  const content = await readDocument(run, file);
  return [
    ...(text === undefined ? [] : [showing(contains(content, text), file.name, text)]),
    ...(like === undefined
      ? []
      : [
          showing(
            content.split('\n').some((line) => isLike(line, like)),
            file.name,
            like,
          ),
        ]),
  ];
}

/**
 * Decides an `if` or a `while`. What it looks for may be about to appear, so that is waited for, also with `absent`.
 * Returns a mismatch if it cannot be decided.
 */
export async function decide(run: RunContext, stage: Stage, condition: Condition): Promise<boolean | Mismatch> {
  const { absent, ms, value } = condition;
  const isFixed = value !== undefined && !hasCondition({ ...condition, value: undefined });
  const isSeen = (findings: Finding[]): boolean =>
    absent ? findings.some(({ holds }) => holds) : findings.every(({ holds }) => holds);
  const look = (): Promise<Finding[]> => examine(run, stage, condition);
  const findings = await stage.poll(run, { ms: isFixed ? 0 : ms, isOptional: true }, look, isSeen);
  if (isSeen(findings)) return !absent;
  const doubt = findings.find(({ isInDoubt }) => isInDoubt);
  return doubt ? { problem: doubt.account, repairable: false, kind: 'changed' } : absent === true;
}

/** An expectation is the author's check. A model that "repaired" one could place an order twice. */
export async function checkExpect(
  run: RunContext,
  stage: Stage,
  step: Expect,
  isLast: boolean,
): Promise<Mismatch | undefined> {
  let refusals = 0;
  const look = async (): Promise<Mismatch | undefined> => {
    const findings = await examine(run, stage, step, step.accepted && !step.absent);
    const wrong = findings.find(({ holds, isInDoubt }) => isInDoubt || holds === (step.absent === true));
    const objection = step.accepted ? await findObjection(run, stage, step, !wrong && findings.length > 0) : undefined;
    if (objection?.isRefusal) refusals++;
    const problem = wrong?.account ?? objection?.problem ?? (await findDoubt(run, stage, step, isLast));
    // Signs of both success and refusal leave it open what the app did.
    const isMixed = !wrong && findings.length > 0 && objection?.isRefusal && !step.absent;
    return problem
      ? { problem, repairable: false, kind: 'unconfirmed', ...(isMixed && { isSettled: true }) }
      : undefined;
  };
  const wait = { ms: step.ms, isOptional: step.optional };
  const mismatch = await stage.poll(run, wait, look, (seen) => !seen || refusals > 2);
  if (!mismatch) await stage.submits.confirm(run);
  return mismatch;
}

/** A check that names no sign of success, or only a typed value, would pass a refusal in plain text too. */
async function findDoubt(
  run: RunContext,
  { submits, note }: Stage,
  step: Expect,
  isLast: boolean,
): Promise<string | undefined> {
  const text = submits.values.includes(step.text?.trim() ?? '') ? undefined : step.text;
  if (!step.accepted || hasCondition({ ...step, text })) return undefined;
  // The words themselves are for the hirer alone, who finds them in the evidence.
  const doubt = await submits.readDoubt(run, isLast);
  if (doubt === 'words')
    return 'the page says something new that does not confirm it. If that means success, name it in an expect';
  if (doubt !== 'silence' || step.silent || NEW_FILE.test(note) || isGoodNews(note)) return undefined;
  return 'the page shows no sign that the app took it. If it never does, end with an expect that has accepted and silent';
}

async function findObjection(
  run: RunContext,
  { submits }: Stage,
  { despite = [], sent }: Expect,
  isShown: boolean,
): Promise<{ problem: string; isRefusal?: boolean } | undefined> {
  submits.excuse(despite);
  const answer = await submits.readAnswer(run);
  if (!answer) return undefined;
  const [late, broken] = [findLate(answer), findBroken(answer)];
  const isAnswered = isShown && answer.requests.some((request) => isWrite(request) && hasSucceeded(request));
  if (late && !isAnswered) return { problem: 'the app has not answered' };
  if (broken) return { problem: 'the app failed' };
  if (answer.objection) return { problem: answer.objection, isRefusal: true };
  return sent && !answer.hasSent ? { problem: 'nothing was sent to the app' } : undefined;
}
