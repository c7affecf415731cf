import type { ActionOf } from '../../../protocol/action.ts';
import { requireNoClientScripts } from '../client-scripts.ts';
import { failure } from '../interruption.ts';
import { findLoadProblem } from '../load-problem.ts';
import type { LoginPrompt } from '../logins/http-logins.ts';
import { type ActionContext, askIfThere, type BrowserHandlers } from './act.ts';
import { needsPerson, PASSWORD_PLACEHOLDER } from './typing-guards.ts';

const START_MS = 2000;
const ANSWER_MS = 20_000;

function reveal({ run, vault, browser, tab }: ActionContext, text: string, host: string): string {
  const revealed = run.actor.kind === 'person' ? text : vault.reveal(text, host);
  if (revealed !== text) requireNoClientScripts(browser, tab, host);
  return revealed;
}

async function answerLogin(act: ActionContext, prompt: LoginPrompt, action: ActionOf<'dialog'>): Promise<void> {
  const { tab, run, browser, vault } = act;
  const { accept, username, password } = action;
  if (accept && (username === undefined || password === undefined))
    throw failure('The site asks for a login. Give username and password, or decline with accept: false.');
  const { hostname } = new URL(prompt.origin);
  const login = accept && {
    username: reveal(act, username ?? '', hostname),
    password: reveal(act, password ?? '', hostname),
  };
  if (accept && run.actor.kind === 'agent' && !vault.isOnlySecrets(password ?? '')) throw needsPerson(act);
  await run.mayInput();
  prompt.answer(login || undefined);
  await browser.changes.until(() => tab.blockedBy() !== 'navigating', ANSWER_MS, run.signal);
  if (accept && tab.dialog?.login) throw failure(tab.dialog.message);
  const problem = accept ? findLoadProblem(tab.loading.request, act.egress) : undefined;
  if (problem) throw problem;
}

async function answerDialog(act: ActionContext, action: ActionOf<'dialog'>): Promise<void> {
  const { tab, run, browser, vault } = act;
  const { accept, text, password } = action;
  if (password && !vault.isOnlySecrets(password)) run.durable = { ...action, password: PASSWORD_PLACEHOLDER };
  const { dialog } = tab;
  if (!dialog)
    throw failure('No browser dialog is open. One that the page draws itself is answered by clicking its buttons.');
  if (dialog.login) return answerLogin(act, dialog.login, action);
  const host = URL.canParse(dialog.url) ? new URL(dialog.url).hostname : '';
  const promptText = text === undefined ? dialog.defaultPrompt : reveal(act, text, host);
  const { moves } = tab.loading;
  await run.mayInput();
  await tab.session.send('Page.handleJavaScriptDialog', { accept, promptText });
  await browser.changes.until(() => tab.dialog !== dialog, START_MS, run.signal);
  if (dialog.type === 'beforeunload' && accept) {
    await browser.changes.until(() => tab.loading.moves > moves || tab.isClosed, START_MS, run.signal);
  }
  const document = await askIfThere(act, tab.mainDocument());
  if (document) act.watched.add(document);
}

export const DIALOG_HANDLERS = {
  dialog: { run: answerDialog, needsNoPage: true },
} satisfies Partial<BrowserHandlers>;
