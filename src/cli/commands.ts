import { DATA_FLAGS, type Flag, MONEY_FLAGS, NODE_FLAGS, SERVE_FLAGS, STORE_FLAGS } from '../server/config/flags.ts';
import type { Invocation } from './program.ts';

const JSON_FLAG: Flag = { name: 'json', help: 'print the answer as one line of JSON' };
const OUT_FLAG: Flag = { name: 'out', value: 'DIR', help: "save the session's files, receipt and playbook here" };
const SERVER_FLAGS: Flag[] = [
  { name: 'server', value: 'URL', help: 'use this server, with the key in AGENT_COMPUTER_API_KEY' },
];

const HIRE_FLAGS: Flag[] = [
  { name: 'url', value: 'URL', help: 'the page to start on' },
  { name: 'playbook', value: 'FILE', help: 'fixed steps in JSON or YAML, which need no model' },
  { name: 'param', value: 'K=V', repeatable: true, help: "one of the playbook's parameters" },
  { name: 'repair', help: 'let the model see the page and do a step that no longer matches' },
  { name: 'allow-domain', value: 'DOMAIN', repeatable: true, help: 'let the computer reach only these sites' },
  { name: 'profile', value: 'NAME', help: 'start from this saved login' },
  { name: 'save-profile', help: 'write the login back to --profile at the end' },
  { name: 'secrets-file', value: 'FILE', help: 'JSON or YAML: {NAME: {value or totp, domains}}' },
  { name: 'brain', value: 'NAME', help: 'stagehand or browser-use, in place of the default' },
  { name: 'agent', value: 'ID', help: 'the agent to hire' },
  { name: 'trust-agent', help: "let another account's agent use your logins and memories on any site" },
  { name: 'max-spend', value: 'USD', help: 'the most that this session may cost' },
  { name: 'max-duration', value: 'SECONDS', help: 'the longest that it may run (default: 900)' },
  JSON_FLAG,
];

export interface CommandSpec {
  usage: string;
  summary: string;
  flags?: Flag[];
  settings?: Flag[];
  examples?: string[];
  /** Loaded only when run, which keeps `--help` quick. It resolves to the exit code. */
  load(): Promise<(invocation: Invocation) => Promise<number>>;
}

export const GROUPS: Record<string, string> = {
  sessions: 'Start, drive and inspect sessions from a shell',
  keys: 'Manage the keys to a server',
  ledger: 'Check the books',
  db: 'Inspect, migrate, back up and restore the database',
};

type SessionCommand = Exclude<keyof typeof import('./sessions.ts'), 'start'>;

function onSession(
  usage: string,
  summary: string,
  name: SessionCommand,
  flags: Flag[],
  examples?: string[],
): CommandSpec {
  return {
    usage: `sessions ${usage}`,
    summary,
    flags: [...flags, JSON_FLAG, ...SERVER_FLAGS],
    settings: DATA_FLAGS,
    examples,
    load: async () => (await import('./sessions.ts'))[name],
  };
}

export const COMMANDS: CommandSpec[] = [
  {
    usage: 'serve',
    summary: 'Start the server and print a sign-in link',
    flags: [{ name: 'json', help: 'when ready, print {url, apiKey, chain} as one line' }],
    settings: SERVE_FLAGS,
    examples: ['serve', 'serve --price 0 --allow-private 127.0.0.1:3000'],
    load: async () => (await import('./serve.ts')).serve,
  },
  {
    usage: 'node',
    summary: 'Run computers for the API nodes that share DATABASE_URL and REDIS_URL',
    flags: [{ name: 'json', help: 'when ready, print {nodeId, url} as one line' }],
    settings: NODE_FLAGS,
    examples: ['node --host 0.0.0.0 --max-sessions 20'],
    load: async () => (await import('./serve.ts')).node,
  },
  {
    usage: 'demo',
    summary: 'Hire, pay, watch and verify a receipt on the demo shop, with no setting',
    flags: [OUT_FLAG, JSON_FLAG, ...SERVER_FLAGS],
    settings: SERVE_FLAGS,
    load: async () => (await import('./run.ts')).demo,
  },
  {
    usage: 'run [task]',
    summary: 'Hire an agent, show its steps and print the result',
    flags: [...HIRE_FLAGS, OUT_FLAG, ...SERVER_FLAGS],
    settings: SERVE_FLAGS,
    examples: [
      'run "Find the opening hours" --url https://example.com',
      'run --playbook order.yaml --param item=Kettle --out results',
    ],
    load: async () => (await import('./run.ts')).run,
  },
  {
    usage: 'mcp',
    summary: 'Serve the tools to an MCP host over stdio',
    flags: [
      { name: 'max-spend', value: 'USD', help: "the most that this host's sessions may cost in all" },
      ...SERVER_FLAGS,
    ],
    settings: SERVE_FLAGS,
    examples: ['mcp', 'mcp --server https://agents.example.com --max-spend 2'],
    load: async () => (await import('./mcp.ts')).mcp,
  },
  {
    usage: 'sessions start [task]',
    summary: 'Hire a session that stays live, and print its id',
    flags: [...HIRE_FLAGS, ...SERVER_FLAGS],
    settings: SERVE_FLAGS,
    examples: ['sessions start --url https://example.com'],
    load: async () => (await import('./sessions.ts')).start,
  },
  onSession('list', 'List your sessions, newest first', 'list', [
    { name: 'status', value: 'STATUS', help: 'only live, completed, failed, ...' },
    { name: 'cursor', value: 'ID', help: 'go on after this session' },
  ]),
  onSession('watch <id>', 'Show the steps until the session ends; with --json, one event a line', 'watch', []),
  onSession('observe <id>', 'Print the page as text, with refs', 'observe', [
    { name: 'find', value: 'TEXT', help: 'search the whole page' },
    { name: 'cursor', value: 'CURSOR', help: 'the next part of the page' },
    { name: 'mode', value: 'text', help: 'the readable text alone' },
  ]),
  onSession(
    'do <id> <action...>',
    'Do one action, and print the page after it',
    'act',
    [],
    [
      'sessions do ID click ref=e3',
      'sessions do ID type role=textbox name=Search text="green tea"',
      'sessions do ID \'{"type": "press", "keys": "Enter"}\'',
    ],
  ),
  onSession('screenshot <id>', 'Save a picture of the screen, and print its path', 'screenshot', [
    { name: 'out', value: 'DIR', help: 'where to save it (default: here)' },
  ]),
  onSession('files <id>', 'List the files of a session', 'files', [
    { name: 'out', value: 'DIR', help: 'save them here' },
  ]),
  onSession('stop <id>', 'End a session', 'stop', []),
  onSession('delete <id>', 'Erase an ended session for good, or only its files or its recording', 'remove', [
    { name: 'file', value: 'NAME', repeatable: true, help: 'delete only this file' },
    { name: 'recording', help: 'delete only the recording' },
  ]),
  onSession('unpublish <id>', 'Make a public session private', 'unpublish', []),
  onSession('tokens <id>', 'List the tokens and links that open a session', 'tokens', [
    { name: 'cursor', value: 'ID', help: 'go on after this token' },
  ]),
  onSession('revoke <id> <token-id>', 'Revoke one of them, with all that were made with it', 'revoke', []),
  onSession(
    'receipt <id>',
    'Print the signed receipt, for verify',
    'receipt',
    [{ name: 'bundle', help: 'with the whole log and the anchors' }],
    ['sessions receipt ID --bundle > bundle.json'],
  ),
  {
    usage: 'verify <file>',
    summary: 'Check a receipt, a bundle or the proof of one event, offline',
    flags: [
      { name: 'jwks', value: 'FILE', help: "the operator's public keys, from /.well-known/jwks.json" },
      { name: 'rpc', value: 'URL', repeatable: true, help: 'also find the payments and anchors on this node' },
      { name: 'recording', value: 'FILE', help: "also check that this is the session's recording" },
      { name: 'checkpoints', value: 'FILE', help: 'a JSON list of the checkpoints that you kept' },
      JSON_FLAG,
    ],
    examples: [
      'verify receipt.json --jwks jwks.json',
      'verify bundle.json --jwks jwks.json --rpc http://127.0.0.1:8545',
    ],
    load: async () => (await import('./verify.ts')).verify,
  },
  {
    usage: 'doctor',
    summary: 'Check that this machine has the programs it needs',
    flags: [{ name: 'fix', help: 'install what is missing' }, JSON_FLAG],
    settings: SERVE_FLAGS.filter(({ name }) => ['chromium', 'ffmpeg', 'desktop', 'vm-dir'].includes(name)),
    load: async () => (await import('./doctor.ts')).doctor,
  },
  {
    usage: 'keys show',
    summary: "Print the owner's API key",
    settings: DATA_FLAGS,
    load: async () => (await import('./keys.ts')).showKey,
  },
  {
    usage: 'keys sign-in',
    summary: 'Print a new sign-in link for the running server',
    flags: SERVER_FLAGS,
    settings: DATA_FLAGS,
    load: async () => (await import('./keys.ts')).signIn,
  },
  {
    usage: 'ledger check',
    summary: 'Reconcile payments, minutes and credit with each other and with the chains',
    flags: [JSON_FLAG, ...SERVER_FLAGS],
    settings: [...DATA_FLAGS, ...MONEY_FLAGS],
    load: async () => (await import('./ledger.ts')).check,
  },
  {
    usage: 'keys create [name]',
    summary: 'Make an API key',
    flags: [
      {
        name: 'scope',
        value: 'SCOPE',
        repeatable: true,
        help: 'read, hire, wallet, agents, diary or admin (default: read, hire)',
      },
      { name: 'agent', value: 'ID', help: "make it that agent's own key" },
      JSON_FLAG,
      ...SERVER_FLAGS,
    ],
    settings: DATA_FLAGS,
    load: async () => (await import('./keys.ts')).createKey,
  },
  {
    usage: 'keys list',
    summary: 'List the API keys',
    flags: [JSON_FLAG, ...SERVER_FLAGS],
    settings: DATA_FLAGS,
    load: async () => (await import('./keys.ts')).listKeys,
  },
  {
    usage: 'keys revoke <id>',
    summary: 'Revoke an API key',
    flags: SERVER_FLAGS,
    settings: DATA_FLAGS,
    load: async () => (await import('./keys.ts')).revokeKey,
  },
  {
    usage: 'keys rotate',
    summary: 'Sign receipts with a new key from now on',
    flags: SERVER_FLAGS,
    settings: DATA_FLAGS,
    load: async () => (await import('./keys.ts')).rotateKey,
  },
  {
    usage: 'db status',
    summary: 'List the migrations, applied or pending',
    flags: [JSON_FLAG],
    settings: DATA_FLAGS,
    load: async () => (await import('./db.ts')).status,
  },
  {
    usage: 'db migrate',
    summary: 'Apply the pending migrations, as serve does',
    settings: DATA_FLAGS,
    load: async () => (await import('./db.ts')).migrate,
  },
  {
    usage: 'db down',
    summary: 'Undo the newest migration',
    flags: [{ name: 'yes', help: 'go ahead even if that deletes rows' }],
    settings: DATA_FLAGS,
    load: async () => (await import('./db.ts')).down,
  },
  {
    usage: 'db backup <dir>',
    summary: 'Copy the database, files, recordings and test chains into a new folder',
    flags: [
      { name: 'with-master-key', help: 'put the master key in too: whoever has the backup then has the wallets' },
      { name: 'allow-missing-files', help: 'finish even if the store lacks files that the database names' },
    ],
    settings: [...DATA_FLAGS, ...STORE_FLAGS],
    load: async () => (await import('./db.ts')).backup,
  },
  {
    usage: 'db restore <dir>',
    summary: 'Fill an empty database, built in or Postgres, from a backup',
    settings: [...DATA_FLAGS, ...STORE_FLAGS],
    load: async () => (await import('./db.ts')).restore,
  },
];
