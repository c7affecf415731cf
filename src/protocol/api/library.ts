import { z } from 'zod';
import { SecretName } from '../computer-settings.ts';
import { Name, WebUrl } from '../fields.ts';
import { MAX_PLAYBOOK_CHARS } from '../hire.ts';
import { Memory, SkillFiles, SkillListing } from '../knowledge.ts';
import { ProfileListing } from '../profile.ts';
import { PlaybookListing, PlaybookName } from '../saved-playbook.ts';
import { MAX_PROFILE_BYTES, StorageState } from '../storage-state.ts';
import { SecretListing, StoredSecret } from '../stored-secret.ts';
import { NO_CONTENT, type RouteTable } from './route-spec.ts';

const HIRER = { access: 'account', scope: 'hire' } as const;

const ONE_PROFILE = { ...HIRER, params: z.object({ name: Name }) };

export const PROFILE_ROUTES = {
  'GET /api/profiles': {
    ...HIRER,
    summary: 'Your saved logins',
    answers: { 200: z.object({ profiles: z.array(ProfileListing) }) },
  },
  'GET /api/profiles/:name': {
    ...ONE_PROFILE,
    summary: "Export a saved login as Playwright's storage state",
    answers: { 200: StorageState.omit({ httpLogins: true }) },
  },
  'PUT /api/profiles/:name': {
    ...ONE_PROFILE,
    summary: "Import Playwright's storage state as a saved login",
    // The schema is strict, so that the wrong file is refused and does not replace a login with an empty one.
    body: StorageState.strict().extend({
      cookies: StorageState.shape.cookies.unwrap(),
      credentials: z.array(z.unknown()).optional().describe('Passkeys, which are left out'),
    }),
    maxBodyBytes: MAX_PROFILE_BYTES,
    answers: {
      200: z.object({
        name: z.string(),
        leftOut: z.array(z.string()).optional().describe('What sessions will not have, in words'),
      }),
    },
  },
  'DELETE /api/profiles/:name': { ...ONE_PROFILE, summary: 'Delete a saved login', answers: NO_CONTENT },
} as const satisfies RouteTable;

const ONE_SECRET = { ...HIRER, params: z.object({ name: SecretName }) };

export const SECRET_ROUTES = {
  'GET /api/secrets': {
    ...HIRER,
    summary: 'Your stored secrets, without their values',
    answers: { 200: z.object({ secrets: z.array(SecretListing) }) },
  },
  'PUT /api/secrets/:name': {
    ...ONE_SECRET,
    summary: 'Store a secret, which can never be read back',
    body: StoredSecret,
    answers: { 200: z.object({ name: z.string() }) },
  },
  'DELETE /api/secrets/:name': { ...ONE_SECRET, summary: 'Delete a stored secret', answers: NO_CONTENT },
} as const satisfies RouteTable;

const ONE_PLAYBOOK = { ...HIRER, params: z.object({ name: PlaybookName }) };

export const PLAYBOOK_ROUTES = {
  'GET /api/playbooks': {
    ...HIRER,
    summary: 'Your saved playbooks',
    answers: { 200: z.object({ playbooks: z.array(PlaybookListing) }) },
  },
  'GET /api/playbook-schema': {
    summary: 'The JSON Schema of a playbook, for editors',
    access: 'public',
    answers: { 200: z.looseObject({}) },
  },
  'GET /api/playbooks/:name': {
    ...ONE_PLAYBOOK,
    summary: "A saved playbook's text, to send as a hire's `playbook`",
    answers: { 200: z.object({ source: z.string() }) },
  },
  'PUT /api/playbooks/:name': {
    ...ONE_PLAYBOOK,
    summary: 'Check a playbook, and save it',
    body: z.strictObject({
      source: z.string().max(MAX_PLAYBOOK_CHARS).describe('YAML or JSON, kept as it is written'),
      replace: z.boolean().default(true).describe('With false, a name that is taken gives 409'),
    }),
    answers: NO_CONTENT,
  },
  'DELETE /api/playbooks/:name': { ...ONE_PLAYBOOK, summary: 'Delete a saved playbook', answers: NO_CONTENT },
} as const satisfies RouteTable;

const MemoryList = z.object({ memories: z.array(Memory) });

export const MEMORY_ROUTES = {
  'GET /api/memories/:agentId': {
    ...HIRER,
    summary: 'What an agent remembers of you, newest first',
    query: z.object({ format: z.enum(['json', 'markdown']).default('json') }),
    answers: { 200: MemoryList },
    mayAnswerRaw: true,
  },
  'PATCH /api/memories/:agentId': {
    ...HIRER,
    summary: 'Import the raw body, in Markdown. A note replaces one of its name',
    answers: { 200: MemoryList },
  },
  'DELETE /api/memories/:agentId': { ...HIRER, summary: 'Have an agent forget you', answers: NO_CONTENT },
  'DELETE /api/memories/:agentId/:memoryId': { ...HIRER, summary: 'Delete one memory', answers: NO_CONTENT },
} as const satisfies RouteTable;

export const SKILL_ROUTES = {
  'GET /api/agents/:id/skills': {
    summary: "The names of an agent's skills",
    access: 'public',
    answers: { 200: z.object({ skills: z.array(SkillListing) }) },
  },
  'POST /api/agents/:id/skills': {
    summary: 'Install a skill on your agent, in place of any of its name',
    access: 'account',
    scope: 'agents',
    body: z
      .strictObject({ files: SkillFiles.optional(), url: WebUrl.optional().describe('Of SKILL.md, or of its folder') })
      .refine(({ files, url }) => !files !== !url, { path: ['files'], error: 'give one of files and url' }),
    answers: { 201: SkillListing },
  },
  'DELETE /api/agents/:id/skills/:name': {
    summary: 'Remove a skill from your agent',
    access: 'account',
    scope: 'agents',
    answers: NO_CONTENT,
  },
} as const satisfies RouteTable;
