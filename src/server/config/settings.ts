import { invalidSetting, optional, repeatable, type Setting, setting, shared } from './setting.ts';
import * as types from './setting-types.ts';

const { integer, oneOf, text, FOLDER, ORIGIN, WEB_URL } = types;

export const MINUTE_MS = 60_000;
export const NODE_PORT = 4021;
export const DRAIN_AMONG_NODES_S = 300;

export const MONEY_SETTINGS = {
  price: shared(setting(types.PRICE, '0.02', "the default agent's dollars per minute; 0 turns payment off")),
  modelPrice: shared(optional(types.PRICE, "its dollars per minute with the operator's model (default: --price)")),
  threePrice: shared(optional(types.PRICE, "the default agent's $THREE per minute (default: not taken)")),
  evmNetwork: shared(optional(oneOf('base', 'base-sepolia'), 'with no network, the money is on local test chains')),
  evmRpcUrl: optional(WEB_URL, 'a node of that network'),
  evmBackupRpcUrl: repeatable(WEB_URL, 'another node, asked while the first fails'),
  evmFacilitatorUrl: optional(WEB_URL, 'settles in place of AGENT_COMPUTER_EVM_OPERATOR_KEY'),
  evmPayTo: shared(optional(types.WALLET, 'where the default agent is paid (default: its managed wallet)')),
  evmWalletFactory: repeatable(
    types.CONTRACT,
    "a factory whose smart wallets the operator's key deploys, besides Coinbase's",
  ),
  ethPrice: optional(
    integer(0, 1_000_000),
    'dollars for one ETH, to keep a fee below its payment (default: 3000, or 0 on a test network)',
  ),
  solanaNetwork: shared(optional(oneOf('mainnet', 'devnet'), 'the Solana network that takes payments')),
  solanaRpcUrl: optional(WEB_URL, 'a node of that network'),
  solanaBackupRpcUrl: repeatable(WEB_URL, 'another node, asked while the first fails'),
  solanaFacilitatorUrl: optional(WEB_URL, 'settles in place of AGENT_COMPUTER_SOLANA_OPERATOR_KEY'),
  solanaPayTo: shared(optional(types.WALLET, 'where the default agent is paid (default: its managed wallet)')),
  solPrice: optional(integer(0, 1_000_000), 'dollars for one SOL, likewise (default: 200, or 0 on a test network)'),
  minuteMs: setting(integer(100, MINUTE_MS), MINUTE_MS, 'a shorter billing period, for local test money only'),
};

/**
 * Every setting of a server, in the order of `--help`. An entry is an option of `startServer`, a flag and a variable.
 * A secret has no entry and is read from `env`, because a command line shows in every user's process list.
 */
export const SETTINGS = {
  host: setting(text('HOST'), '127.0.0.1', 'the address to listen on'),
  port: setting(integer(0, 65_535), 4020, `0 takes a free one; a runtime node takes ${NODE_PORT}`),
  publicUrl: shared(optional(ORIGIN, 'the address in links, sign-in and Host checks')),
  nodeUrl: optional(ORIGIN, 'where other nodes reach this one (default: its own address and port)'),
  allowOrigin: repeatable(ORIGIN, 'a site that may frame /embed/:id'),
  dataDir: setting(FOLDER, '~/.agent-computer', 'database, keys, files and local chains'),
  store: shared(optional(types.STORE, 'where files and recordings go (default: the data folder)')),
  s3Endpoint: optional(WEB_URL, "that bucket's server (default: Amazon's)"),
  ...MONEY_SETTINGS,
  signup: setting(oneOf('closed', 'open'), 'closed', 'whether a new wallet may open an account'),
  sessionsPerHirer: shared(setting(integer(1, 100_000), 10, 'open at once for one account or payer')),
  hiresPerMinute: setting(integer(1, 1_000_000), 60, 'for one account or payer'),
  requestsPerMinute: setting(integer(1, 100_000_000), 3000, 'for one account, or one address with no key'),
  trustProxy: setting(integer(0, 10), 0, 'reverse proxies in front, whose X-Forwarded-For counts'),
  mailFrom: shared(optional(types.MAIL_ADDRESS, 'the sender of e-mail; needs AGENT_COMPUTER_SMTP_URL')),
  anchor: shared(setting(oneOf('off', 'evm', 'solana'), 'off', 'open and close each job on that chain')),
  identityRegistry: optional(types.CONTRACT, "the ERC-8004 registry that agents register on (default: the network's)"),
  reputationRegistry: optional(types.CONTRACT, "the ERC-8004 registry that takes feedback (default: the network's)"),
  model: shared(optional(text('PROVIDER/ID'), 'the default model (default: by the provider key that is set)')),
  modelBaseUrl: optional(WEB_URL, "the default model's server"),
  allowModel: repeatable(text('PROVIDER/ID'), 'another model that hirers may pick'),
  reasoningEffort: optional(
    types.oneOf('low', 'medium', 'high'),
    'how hard models reason (default: medium, if they do)',
  ),
  tokensPerMinute: setting(integer(1, 1_000_000_000), 200_000, "a session's budget on the operator's keys"),
  inputTokenPrice: setting(types.PRICE, '2', 'the dollars that a million input tokens cost you; 0 for your own model'),
  outputTokenPrice: optional(types.PRICE, 'the same for output tokens (default: five times that)'),
  stepTimeout: setting(integer(1, 86_400, 'SECONDS'), 120, 'the longest wait for one answer of a model'),
  stagehandDir: optional(FOLDER, 'where Stagehand was installed (default: beside this package)'),
  browserUseDir: optional(FOLDER, "browser-use's virtual environment (default: the one on PATH)"),
  allowPrivate: repeatable(
    text('HOST:PORT|RANGE'),
    'a private address, or a range like 10.0.0.0/8, that computers may reach',
  ),
  allowUnresolved: setting(types.SWITCH, 'off', 'hand HTTPS_PROXY the names that do not resolve here'),
  trustCa: repeatable(types.FILE, 'a PEM file of a private certificate authority to trust'),
  maxSessions: setting(integer(1, 10_000), 8, "this node's capacity"),
  warm: setting(integer(0, 1000), 1, 'unused computers kept ready'),
  memoryLimitMb: setting(integer(128, 1_048_576), 2048, 'the memory that one computer may use'),
  cpuLimitS: optional(integer(1, 1_000_000), 'its CPU seconds in any minute (default: 40 for each core, at least 110)'),
  processLimit: setting(integer(64, 1_000_000), 2048, 'its processes and threads'),
  diskLimitMb: setting(integer(16, 1_048_576), 1536, 'the size of its files'),
  chromium: optional(text('PATH'), 'the browser to run (default: the one that doctor finds)'),
  remoteCdp: optional(types.CDP_URL, 'run sessions in that browser, with no jail or egress policy of ours'),
  steelUrl: optional(types.STEEL_URL, 'likewise on a Steel server, one session at a time'),
  allowUnjailed: setting(types.SWITCH, 'off', 'serve other machines, or real money, where no jail can be had'),
  retentionHours: shared(setting(integer(0, 87_600), 168, "how long an ended session's files are kept")),
  logRetentionDays: optional(types.DAYS, 'erase a session this long after its end (default: never)'),
  desktop: setting(oneOf('jail', 'vm', 'cua', 'off'), 'jail', 'where desktops come from, if that is installed'),
  warmDesktops: setting(integer(0, 1000), 0, 'unused desktops kept ready'),
  cuaUrl: optional(WEB_URL, 'a running cua computer-server, for --desktop cua'),
  cuaContainer: optional(text('NAME', /^.{1,200}$/, '1 to 200 characters'), "its name in cua's cloud, for CUA_API_KEY"),
  vmDir: optional(FOLDER, "where the VM's kernel is kept (default: ~/.cache/agent-computer/vm)"),
  vmAccelerator: setting(oneOf('tcg', 'kvm'), 'tcg', 'tcg emulates the processor'),
  ffmpeg: optional(text('PATH|off'), 'makes video and recordings (default: the one on PATH)'),
  videoFps: setting(integer(1, 30), 15, 'frames a second in video and recordings'),
  videoKbps: setting(integer(100, 50_000), 1000, 'their bit rate while the picture moves'),
  maxViewers: setting(integer(1, 100_000), 250, 'of one session at once'),
  maxWebrtcViewers: setting(integer(0, 100_000), 20, 'on this server; the rest get video over HTTP'),
  recordingHours: shared(optional(integer(0, 87_600), 'how long they last; 0 makes none (default: --retention-hours)')),
  maxRecordingMb: setting(integer(1, 100_000), 500, 'a recording stops at this size'),
  webrtcAddress: optional(types.IP_ADDRESS, 'where viewers send UDP (default: where their request arrived)'),
  webrtcPorts: optional(types.PORT_RANGE, 'UDP ports, one for each WebRTC viewer (default: any)'),
  turnUrl: repeatable(types.TURN_URL, 'a relay for viewers; needs AGENT_COMPUTER_TURN_SECRET'),
  runJobs: setting({ ...types.SWITCH, value: 'on|off' }, 'on', 'start the runs of saved jobs'),
  demoShop: setting({ ...types.SWITCH, value: 'on|off' }, 'on', 'serve the demo shop on a loopback port'),
  exitWhenIdle: optional(integer(1, 86_400, 'SECONDS'), 'stop after this long with no session and no request'),
  drainSeconds: optional(integer(0, 86_400), `SIGTERM's wait (default: 0; with REDIS_URL ${DRAIN_AMONG_NODES_S})`),
  logLevel: setting(oneOf('debug', 'info', 'warn', 'error', 'silent'), 'info', 'the least that is logged'),
};

/** Matches the variables that we read, which are all that `.env` may give. Any other was meant for another program. */
export const KNOWN_VARIABLES = [
  /^AGENT_COMPUTER_/,
  /^(DATABASE|REDIS)_URL$/,
  /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|REGION|BEARER_TOKEN_BEDROCK)$/,
  /^(ANTHROPIC|OPENAI|OPENAI_COMPATIBLE|GOOGLE_GENERATIVE_AI|GEMINI|CUA)_API_KEY$/,
  /^(OPENROUTER|GROQ|CEREBRAS|MISTRAL|AZURE|AZURE_OPENAI|GOOGLE_VERTEX|OLLAMA)_API_KEY$/,
  /^(ANTHROPIC|OPENAI|OLLAMA)_BASE_URL$/,
  /^(AZURE_OPENAI_ENDPOINT|AZURE_RESOURCE_NAME|OLLAMA_CONTEXT_LENGTH)$/,
  /^GOOGLE_(VERTEX_PROJECT|VERTEX_LOCATION|APPLICATION_CREDENTIALS)$/,
];

type Table = typeof SETTINGS;
export type Environment = Record<string, string | undefined>;

/** `env` is where the database's URL, the master key and the other secrets are read: `process.env` by default. */
export type ServerOptions = { [Key in keyof Table]?: Parameters<Table[Key]['parse']>[0] } & { env?: Environment };
export type Settings = { [Key in keyof Table]: ReturnType<Table[Key]['parse']> } & { env: Environment };

/** Checks the options and fills in the defaults. `nameOf` gives the name under which the user wrote a setting. */
export function parseSettings(options: ServerOptions, nameOf = (key: string) => key): Settings {
  const { env = process.env, ...rest } = options;
  const given: Record<string, unknown> = rest;
  const unknown = Object.keys(given).find((key) => !Object.hasOwn(SETTINGS, key));
  if (unknown) throw invalidSetting(`${unknown} is not a setting.`);
  const entries = Object.entries<Setting>(SETTINGS).map(([key, { parse }]) => [key, parse(given[key], nameOf(key))]);
  const browsers = ['chromium', 'remoteCdp', 'steelUrl'].filter((key) => given[key] !== undefined);
  if (browsers.length > 1) throw invalidSetting(`${browsers.map(nameOf).join(' and ')} each name a browser. Give one.`);
  return { ...Object.fromEntries(entries), env };
}

/** Returns a variable without the spaces around it. An empty one counts as unset. */
export function readVariable(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** The prefixed name can be meant for no other program, so it wins. */
export function findDatabaseUrl(env: Environment): { variable: string; url: string } | undefined {
  for (const variable of ['AGENT_COMPUTER_DATABASE_URL', 'DATABASE_URL']) {
    const url = readVariable(env, variable);
    if (url) return { variable, url };
  }
  return undefined;
}
