import { hasCode } from '../base/errors.ts';
import type { PlaybookInput, PreparedPlaybook } from '../brain/playbook/prepare.ts';
import { Playbooks } from '../library/playbooks.ts';
import type { PlaybookSource } from '../protocol/hire.ts';
import type { Dependencies } from './dependencies.ts';

type Deps = Pick<Dependencies, 'db' | 'parse' | 'sealer'>;

/**
 * Returns the account's saved playbooks that this one calls, directly or through others. One that is missing is left
 * out, so that preparing the playbook can name the line that calls it.
 */
async function loadCalledPlaybooks(
  { db, parse, sealer }: Deps,
  accountId: string | null,
  source: PlaybookSource,
): Promise<Record<string, string>> {
  if (!accountId || !/call/i.test(typeof source === 'string' ? source : JSON.stringify(source))) return {};
  const library = new Playbooks(db, sealer, accountId);
  const saved = new Map<string, string>();
  const names = new Set(await parse('listCalls', source));
  const unlessFaulty = (error: unknown): undefined => {
    if (!hasCode(error, 'not_found', 'invalid_playbook')) throw error;
  };
  for (const name of names) {
    const text = await library.readSource(name).catch(unlessFaulty);
    if (text === undefined) continue;
    saved.set(name, text);
    for (const next of (await parse('listCalls', text).catch(unlessFaulty)) ?? []) names.add(next);
  }
  return Object.fromEntries(saved);
}

/** Checks a playbook with the saved ones that it calls. Throws `invalid_playbook` or `invalid_request`. */
export async function loadPlaybook(
  deps: Deps,
  accountId: string | null,
  input: PlaybookInput,
): Promise<PreparedPlaybook> {
  return deps.parse('preparePlaybook', { ...input, saved: await loadCalledPlaybooks(deps, accountId, input.source) });
}
