import { Command } from 'commander';
import { DATA_FLAGS, type Flag, MONEY_FLAGS, SERVE_FLAGS } from '../server/flags.ts';
import { packageVersion } from '../server/version.ts';
import { addFlags, type Options, readFlags } from './options.ts';

const JSON_FLAG: Flag = { name: 'json', help: 'print the answer as one line of JSON' };
const OUT_FLAG: Flag = { name: 'out', value: 'DIR', help: "save the session's files, receipt and playbook here" };
const SERVER_FLAGS: Flag[] = [
  { name: 'server', value: 'URL', help: 'use this server, with the key in AGENT_COMPUTER_API_KEY' },
];

const RUN_FLAGS: Flag[] = [
  { name: 'url', value: 'URL', help: 'the page to start on' },
  { name: 'playbook', value: 'FILE', help: 'fixed steps in JSON or YAML, which need no model' },
  { name: 'param', value: 'K=V', repeatable: true, help: "one of the playbook's parameters" },
  { name: 'profile', value: 'NAME', help: 'start from this saved login' },
  { name: 'save-profile', help: 'write the login back to --profile at the end' },
  { name: 'secrets-file', value: 'FILE', help: 'JSON or YAML: {NAME: {value or totp, domains}}' },
  { name: 'agent', value: 'ID', help: 'the agent to hire' },
  { name: 'max-spend', value: 'USD', help: 'the most that this session may cost' },
  { name: 'max-duration', value: 'SECONDS', help: 'the longest that it may run (default: 900)' },
  OUT_FLAG,
  JSON_FLAG,
];

export interface Invocation {
  args: string[];
  options: Options;
  /** The flags of `serve`, for a command that may start a server or open its data folder. */
  settings: Options;
  /** Those of them that stood on the command line. */
  typedSettings: string[];
}

interface CommandSpec {
  usage: string;
  summary: string;
  flags?: Flag[];
  settings?: Flag[];
  examples?: string[];
  /** Loaded only when run, which keeps `--help` quick. It resolves to the exit code. */
  load(): Promise<(invocation: Invocation) => Promise<number>>;
}

const GROUPS: Record<string, string> = {
  keys: 'Manage the keys to a server',
  ledger: 'Check the books',
  db: 'Inspect and migrate the database',
};

const COMMANDS: CommandSpec[] = [
  {
    usage: 'serve',
    summary: 'Start the server and print a sign-in link',
    flags: [{ name: 'json', help: 'when ready, print {url, apiKey, chain} as one line' }],
    settings: SERVE_FLAGS,
    examples: ['serve', 'serve --price 0 --allow-private 127.0.0.1:3000'],
    load: async () => (await import('./serve.ts')).serve,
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
    flags: [...RUN_FLAGS, ...SERVER_FLAGS],
    settings: SERVE_FLAGS,
    examples: [
      'run "Find the opening hours" --url https://example.com',
      'run --playbook order.yaml --param item=Kettle --out results',
    ],
    load: async () => (await import('./run.ts')).run,
  },
  {
    usage: 'verify <file>',
    summary: 'Check a receipt, a bundle or the proof of one event, offline',
    flags: [
      { name: 'jwks', value: 'FILE', help: "the operator's public keys, from /.well-known/jwks.json" },
      { name: 'rpc', value: 'URL', repeatable: true, help: 'also find the payments and anchors on this node' },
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
    settings: SERVE_FLAGS.filter(({ name }) => name === 'chromium'),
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
];

export function createProgram(): Command {
  const program = new Command('agent-computer')
    .description('Hire an AI agent by the minute, watch it work in an isolated browser, and get a signed receipt.')
    .version(packageVersion())
    .addHelpText('after', '\nEvery flag is also a variable (--data-dir is AGENT_COMPUTER_DATA_DIR), and .env is read.');
  for (const spec of COMMANDS) addCommand(program, spec);
  return program;
}

function addCommand(
  program: Command,
  { usage, summary, flags = [], settings = [], examples, load }: CommandSpec,
): void {
  const [first = '', ...rest] = usage.split(' ');
  const group = GROUPS[first];
  const existing = program.commands.find((command) => command.name() === first);
  const parent = group ? (existing ?? program.command(first).description(group)) : program;
  const command = parent.command(group ? rest.join(' ') : usage).description(summary);
  addFlags(addFlags(command, flags), settings, 'Server settings:');
  if (examples)
    command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  agent-computer ${line}`).join('\n')}`);
  command.action(async () => {
    const given = command.opts<Options>();
    const invocation = {
      args: command.args,
      options: readFlags(flags, given),
      settings: readFlags(settings, given),
      typedSettings: Object.keys(readFlags(settings, given, {})),
    };
    process.exitCode = await (await load())(invocation);
  });
}
