import { type Agent, getAgent, getOwnAgent } from '../../accounts/agents.ts';
import { hasCode, invalidField, messageOf } from '../../base/errors.ts';
import { decodeTextFile } from '../../base/text-file.ts';
import { readSkillFile } from '../../brain/knowledge/skill-folder.ts';
import { boundedBytes } from '../../guard/bounded-bytes.ts';
import type { GuardedFetch } from '../../guard/guarded-fetch.ts';
import { Skills } from '../../library/skills.ts';
import type { SKILL_ROUTES } from '../../protocol/api/library.ts';
import type { SkillFiles } from '../../protocol/knowledge.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const MAX_FILE_BYTES = 256_000;
const FETCH_MS = 15_000;

async function download(egress: GuardedFetch, url: URL, signal: AbortSignal): Promise<string> {
  try {
    const response = await egress.fetch(url, { signal });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    const bytes = await boundedBytes(
      response.body,
      MAX_FILE_BYTES,
      () => new Error(`it is over ${MAX_FILE_BYTES} bytes`),
    );
    return decodeTextFile(bytes);
  } catch (error) {
    if (hasCode(error, 'egress_denied')) throw error;
    throw invalidField('url', `${url} could not be read: ${messageOf(error)}`);
  }
}

/** Fetches SKILL.md, and the playbooks that it lists. */
async function fetchFolder(egress: GuardedFetch, address: string): Promise<SkillFiles> {
  const signal = AbortSignal.timeout(FETCH_MS);
  const url = new URL(address);
  if (!/\.md$/i.test(url.pathname)) url.pathname = url.pathname.replace(/\/?$/, '/SKILL.md');
  const text = await download(egress, url, signal);
  const playbooks = readSkillFile(text).playbooks.map(async (path) => [
    path,
    await download(egress, new URL(path, url), signal),
  ]);
  return { ...Object.fromEntries(await Promise.all(playbooks)), 'SKILL.md': text };
}

export function skillHandlers({ db, sealer, egress, parse }: Services): Handlers<typeof SKILL_ROUTES> {
  const openSkills = ({ id }: Agent): Skills => new Skills(db, sealer, id);
  return {
    'GET /api/agents/:id/skills': async ({ params }) => ({
      skills: await openSkills(await getAgent(db, params.id)).list(),
    }),

    'POST /api/agents/:id/skills': async ({ params, caller, body: { files, url = '' } }) => {
      const skills = openSkills(await getOwnAgent(db, params.id, caller.account.id));
      return skills.install(await parse('readSkill', files ?? (await fetchFolder(egress, url))));
    },

    'DELETE /api/agents/:id/skills/:name': async ({ params, caller }) =>
      openSkills(await getOwnAgent(db, params.id, caller.account.id)).remove(params.name),
  };
}
