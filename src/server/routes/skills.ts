import type { Context } from 'hono';
import { z } from 'zod';
import { getAgent, getOwnAgent } from '../../accounts/agents.ts';
import { AgentComputerError, hasCode, messageOf } from '../../base/errors.ts';
import { decodeTextFile } from '../../base/text-file.ts';
import { readSkillFile } from '../../brain/knowledge/skill-folder.ts';
import { boundedBytes } from '../../guard/bounded-bytes.ts';
import type { GuardedFetch } from '../../guard/guarded-fetch.ts';
import { Skills } from '../../library/skills.ts';
import { WebUrl } from '../../protocol/fields.ts';
import { SkillFiles, SkillListing } from '../../protocol/knowledge.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const MAX_FILE_BYTES = 256_000;
const FETCH_MS = 15_000;

const Install = z
  .strictObject({ files: SkillFiles.optional(), url: WebUrl.optional().describe('Of SKILL.md, or of its folder') })
  .refine(({ files, url }) => !files !== !url, { path: ['files'], error: 'give one of files and url' });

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
    throw new AgentComputerError('invalid_request', `url: ${url} could not be read: ${messageOf(error)}`, {
      detail: { field: 'url' },
    });
  }
}

/** SKILL.md, and the playbooks that it lists. */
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

export function skillRoutes({ db, sealer, egress, parse }: Services): Route[] {
  const ownSkills = async (c: Context, accountId: string): Promise<Skills> =>
    new Skills(db, sealer, (await getOwnAgent(db, c.req.param('id') ?? '', accountId)).id);
  const path = '/api/agents/:id/skills';
  return [
    route(
      {
        method: 'get',
        path,
        summary: "The names of an agent's skills",
        access: 'public',
        answers: { 200: z.object({ skills: z.array(SkillListing) }) },
      },
      async ({ c }) =>
        c.json({ skills: await new Skills(db, sealer, (await getAgent(db, c.req.param('id') ?? '')).id).list() }),
    ),
    route(
      {
        method: 'post',
        path,
        summary: 'Install a skill on your agent, in place of any of its name',
        access: 'account',
        scope: 'agents',
        body: Install,
        answers: { 201: SkillListing },
      },
      async ({ c, accountId, body: { files, url = '' } }) => {
        const skills = await ownSkills(c, accountId);
        const skill = await parse('readSkill', files ?? (await fetchFolder(egress, url)));
        return c.json(await skills.install(skill), 201);
      },
    ),
    route(
      {
        method: 'delete',
        path: `${path}/:name`,
        summary: 'Remove a skill from your agent',
        access: 'account',
        scope: 'agents',
        answers: { 204: null },
      },
      async ({ c, accountId }) => {
        await (await ownSkills(c, accountId)).remove(c.req.param('name') ?? '');
        return c.body(null, 204);
      },
    ),
  ];
}
