import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { WebUrl } from '../../protocol/fields.ts';
import { DESKTOP_SETTINGS } from './desktop.ts';
import { flagOf, variableOf } from './flags.ts';
import { MoneySettings } from './money.ts';
import { integer, oneOf, Switch } from './setting-types.ts';
import { VIDEO_SETTINGS } from './video.ts';

const Origin = WebUrl.refine(
  (url) => !URL.canParse(url) || new URL(url).href === `${new URL(url).origin}/`,
  'must be an origin such as https://agents.example.com, with no path',
).transform((url) => new URL(url).origin);

// A shell expands "~", but a .env file does not.
const Folder = z
  .string()
  .min(1)
  .transform((path) => resolve(path.replace(/^~(?=$|\/)/, homedir())));

const Bucket = z.string().regex(/^s3:\/\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](\/[\w.-]+)*\/?$/);
const Store = z
  .string()
  .min(1)
  .refine(
    (place) => !place.includes('://') || Bucket.safeParse(place).success,
    'must be a folder, s3://BUCKET or s3://BUCKET/PREFIX',
  )
  .transform((place) => (place.includes('://') ? place : Folder.parse(place)));

const RemoteUrl = z
  .url({ protocol: /^(https?|wss?)$/, error: 'must be a ws://, wss://, http:// or https:// URL' })
  .refine((url) => !/^https?:\/\/[^/]*@/i.test(url), 'takes a user and password only as a ws:// or wss:// URL');

const Contract = z.string().regex(/^0x[0-9a-fA-F]{40}$/, 'must be an address: 0x and 40 hex digits');

type Environment = Record<string, string | undefined>;

/** The prefixed name can be meant for no other program, so it wins. */
function withChosenDatabase(env: Environment): Environment {
  const chosen = env.AGENT_COMPUTER_DATABASE_URL?.trim();
  return chosen ? { ...env, DATABASE_URL: chosen } : env;
}

const Settings = z.strictObject({
  host: z.string().min(1).default('127.0.0.1'),
  port: integer(0, 65_535).default(4020),
  publicUrl: Origin.optional(),
  allowOrigin: z.array(Origin).default([]),
  dataDir: Folder.default(() => join(homedir(), '.agent-computer')),
  store: Store.optional(),
  s3Endpoint: WebUrl.optional(),
  nodeUrl: Origin.optional(),
  drainSeconds: integer(0, 86_400).optional(),
  ...MoneySettings.shape,
  signup: oneOf(['closed', 'open']).default('closed'),
  sessionsPerHirer: integer(1, 100_000).default(10),
  hiresPerMinute: integer(1, 1_000_000).default(60),
  requestsPerMinute: integer(1, 100_000_000).default(3000),
  trustProxy: integer(0, 10).default(0),
  anchor: oneOf(['off', 'evm', 'solana']).default('off'),
  identityRegistry: Contract.optional(),
  reputationRegistry: Contract.optional(),
  model: z.string().optional(),
  modelBaseUrl: WebUrl.optional(),
  allowModel: z.array(z.string()).default([]),
  tokensPerMinute: integer(1, 1_000_000_000).default(200_000),
  stepTimeout: integer(1, 86_400).default(120),
  stagehandDir: Folder.optional(),
  browserUseDir: Folder.optional(),
  allowPrivate: z.array(z.string()).default([]),
  maxSessions: integer(1, 10_000).default(8),
  warm: integer(0, 1000).default(1),
  memoryLimitMb: integer(128, 1_048_576).default(2048),
  cpuLimitS: integer(1, 1_000_000).optional(),
  processLimit: integer(64, 1_000_000).optional(),
  diskLimitMb: integer(16, 1_048_576).optional(),
  chromium: z.string().optional(),
  remoteCdp: RemoteUrl.optional(),
  steelUrl: WebUrl.pipe(RemoteUrl).optional(),
  allowUnjailed: Switch.default(false),
  retentionHours: integer(0, 87_600).default(168),
  logRetentionDays: z.coerce.number().positive().max(36_500).optional(),
  ...DESKTOP_SETTINGS,
  ...VIDEO_SETTINGS,
  demoShop: Switch.default(true),
  exitWhenIdle: integer(1, 86_400).optional(),
  logLevel: oneOf(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  /** Where `DATABASE_URL`, the master key and the provider keys are read. */
  env: z
    .custom<Environment>()
    .default(() => process.env)
    .transform(withChosenDatabase),
});

export type ServerOptions = z.input<typeof Settings>;
export type Settings = z.output<typeof Settings>;

function withOneBrowser(settings: Settings): Settings {
  const given = (['chromium', 'remoteCdp', 'steelUrl'] as const).filter((key) => settings[key] !== undefined);
  if (given.length < 2) return settings;
  throw new AgentComputerError('invalid_setting', `${given.map(flagOf).join(' and ')} each name a browser. Give one.`);
}

export function parseSettings(options: ServerOptions): Settings {
  const parsed = Settings.safeParse(options);
  if (parsed.success) return withOneBrowser(parsed.data);
  const [{ path, message }] = parsed.error.issues as [z.core.$ZodIssue];
  if (path[0] === undefined) throw new AgentComputerError('invalid_setting', message);
  const flag = flagOf(String(path[0]));
  throw new AgentComputerError('invalid_setting', `${flag} (${variableOf(flag.slice(2))}) ${message}.`);
}
