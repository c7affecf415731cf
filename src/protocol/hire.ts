import { z } from 'zod';
import { ComputerSettings, SecretName, Secrets, Tier } from './computer-settings.ts';
import { ENGINE_NAMES, HIRE_DEFAULTS } from './defaults.ts';
import { Dollars, Name, storableText, WebUrl } from './fields.ts';
import { GivenFiles } from './given-file.ts';
import { AssetSymbol } from './money.ts';
import { Visibility } from './session.ts';
import { Webhook } from './webhook.ts';

export const Task = storableText(20_000);

const ModelId = z
  .string()
  .trim()
  .max(200)
  .regex(/^[\w-]+\/\S+$/, 'must be provider/id, such as anthropic/claude-sonnet-5-5');

/** One of the operator's models, or the hirer's own with their key. */
export const ModelChoice = z.union([
  ModelId,
  z.strictObject({ id: ModelId, apiKey: z.string().trim().min(1).max(4096), baseUrl: WebUrl.optional() }),
]);
export type ModelChoice = z.infer<typeof ModelChoice>;

const BrainName = z.enum(['default', 'stagehand', 'browser-use', 'ui-tars-1.0', 'ui-tars-1.5']);
export type EngineName = Exclude<z.infer<typeof BrainName>, 'default' | `ui-tars-${string}`>;

export const isEngineName = (name: string | undefined): name is EngineName => ENGINE_NAMES.includes(name ?? '');

export const Params = z.record(z.string().max(64), z.union([z.string().max(10_000), z.number(), z.boolean()]));
export type Params = z.infer<typeof Params>;

export const MAX_PLAYBOOK_CHARS = 256_000;

/** A playbook is JSON or YAML text, or an object. The brain checks it, so that an error can name its line. */
export const PlaybookSource = z.union([
  z.string().max(MAX_PLAYBOOK_CHARS),
  z.array(z.unknown()),
  z.record(z.string(), z.unknown()),
]);
export type PlaybookSource = z.infer<typeof PlaybookSource>;

export const Id = z
  .string()
  .max(64)
  .regex(/^[\w-]+$/);

export const HireRequest = z
  .strictObject({
    agentId: Id.optional(),
    roomId: Id.optional().describe("Joins that room's one session with a member's token, at no charge"),
    tier: Tier.default(HIRE_DEFAULTS.tier),
    startUrl: WebUrl.optional(),
    task: Task.optional(),
    playbook: PlaybookSource.optional(),
    params: Params.optional(),
    repair: z
      .boolean()
      .optional()
      .describe('Lets a model see the page and do a playbook step that no longer matches. On only if `model` is given'),
    files: GivenFiles.optional().describe("These are among the session's files before the work begins"),
    outputSchema: z.record(z.string(), z.unknown()).optional().describe('A JSON Schema for result.output'),
    model: ModelChoice.optional(),
    brain: BrainName.optional().describe(
      'What does the task: our own loop, a UI-TARS model, or an engine that the operator installed',
    ),
    maxSteps: z.int().min(1).max(500).optional(),
    maxDurationS: z.int().min(1).max(86_400).default(HIRE_DEFAULTS.maxDurationS),
    idleTimeoutS: z.int().min(1).max(86_400).default(300),
    keepAlive: z.boolean().default(false),
    queueTimeoutS: z.int().min(0).max(3600).default(0),
    payWith: z.enum(['wallet', 'x402']).optional(),
    asset: z.preprocess((text) => String(text).toUpperCase().replace(/^\$/, ''), AssetSymbol).optional(),
    network: z.string().max(100).optional(),
    prepayMinutes: z.int().min(1).max(1440).default(HIRE_DEFAULTS.prepayMinutes),
    maxSpendUsd: Dollars.optional(),
    maxPriceUsd: Dollars.optional().describe(
      'The hire is refused if a minute costs more: give the price that you were shown',
    ),
    maxPriceThree: Dollars.optional().describe('The same, for the price in whole $THREE'),
    visibility: Visibility.default('private'),
    record: z.boolean().optional().describe('On by default, except on a desktop that has secrets'),
    secrets: Secrets.optional(),
    storedSecrets: z.array(SecretName).max(100).optional().describe("Names of the account's stored secrets"),
    profile: Name.optional(),
    saveProfile: z.boolean().default(false),
    guidedLogin: z
      .boolean()
      .optional()
      .describe('A person signs in at startUrl, and the profile is saved only when they say that they are done'),
    trustAgent: z
      .boolean()
      .default(false)
      .describe("Lets another account's agent use your profile, secrets and memories with no allowDomains"),
    signRequests: z.boolean().optional().describe("Signs the browser's requests with the agent's key (Web Bot Auth)"),
    webhook: Webhook.optional().describe('Told when the session needs a person, and when it ends'),
    ...ComputerSettings.shape,
  })
  .refine((hire) => !hire.params || hire.playbook, { path: ['params'], error: 'needs a playbook' })
  .refine((hire) => !hire.repair || hire.playbook, { path: ['repair'], error: 'needs a playbook' })
  .refine((hire) => !hire.saveProfile || hire.profile, { path: ['saveProfile'], error: 'needs a profile name' })
  .refine((hire) => !hire.guidedLogin || (hire.profile && hire.startUrl), {
    path: ['guidedLogin'],
    error: 'needs a profile name and a startUrl',
  })
  .refine(
    ({ guidedLogin, task, playbook, saveProfile, roomId, tier, visibility }) =>
      !guidedLogin || !(task || playbook || saveProfile || roomId || tier !== 'browser' || visibility === 'public'),
    { path: ['guidedLogin'], error: 'is a private browser for a person, with no task, playbook, room or saveProfile' },
  );
export type HireRequest = z.output<typeof HireRequest>;
export type HireInput = z.input<typeof HireRequest>;
