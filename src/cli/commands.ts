import { MONEY_SETTINGS, SETTINGS } from '../server/config/settings.ts';
import { CLIENT_CERT_FLAGS, HIRE_FLAGS, OWN_WALLET_FLAGS, START_FLAGS } from './hire-flags.ts';
import type { Flags, Invocation } from './invocation.ts';
import { JOB_FLAGS, SCHEDULE_FLAGS } from './job-flags.ts';
import { MCP_FLAGS } from './mcp-flags.ts';

const { dataDir, store, s3Endpoint, chromium, ffmpeg, desktop, vmDir } = SETTINGS;
const { model, modelBaseUrl, allowModel, reasoningEffort, stepTimeout } = SETTINGS;
const { nodeUrl: _nodeUrl, ...SERVE_SETTINGS } = SETTINGS;
const { demoShop: _demoShop, exitWhenIdle: _exitWhenIdle, ...NODE_SETTINGS } = SETTINGS;
export const DATA_SETTINGS = { dataDir };

const json = { help: 'print the answer as one line of JSON' };
const out = { value: 'DIR', help: "save the session's files, receipt and playbook here" };
const server = { value: 'URL', help: 'use this server, with the key in AGENT_COMPUTER_API_KEY' };

const EACH_FLAGS = {
  each: { value: 'FILE', help: 'run once for each row of this CSV or XLSX file, whose columns are the parameters' },
  parallel: { value: 'N', help: 'with --each, how many computers work at once (default: 1)' },
  sheet: { value: 'NAME', help: "with --each, the workbook's sheet" },
  ignoreColumn: { value: 'NAME', repeatable: true, help: 'with --each, a column that is meant for no parameter' },
  again: { help: 'with --each, run all rows anew even if this job was already started with them' },
} satisfies Flags;

const RESUME_FLAGS = {
  playbook: { value: 'FILE', help: "replace the batch's playbook with this one" },
  secretsFile: { value: 'FILE', help: "replace the batch's secrets with these" },
  maxSpend: { value: 'USD', help: 'a new cap for the whole batch' },
  maxPrice: { value: 'USD', help: 'a new limit on the price of a minute' },
  maxPriceThree: { value: 'TOKENS', help: 'the same, for the price in $THREE' },
  out,
} satisfies Flags;

export interface CommandSpec {
  summary: string;
  flags?: Flags;
  /** The command takes these of the server's settings: by default only the data folder. */
  settings?: Flags;
  examples?: string[];
  /** A command is loaded only when it runs, which keeps `--help` quick. One that returns no exit code exits with 0. */
  load(): Promise<(invocation: Invocation) => Promise<number> | Promise<void>>;
}

export const GROUPS: Record<string, string> = {
  sessions: 'Start, drive and inspect sessions from a shell',
  batches: 'List, resume and retry the batches that run --each started',
  jobs: 'Run saved work on a schedule, or from a webhook',
  playbooks: 'Export a session as a playbook, and keep playbooks by name',
  profiles: 'List and delete saved logins',
  secrets: 'Store the passwords that hires and playbooks may name',
  notifications: 'Set the webhooks and e-mail addresses that hear of your sessions and jobs',
  keys: 'Manage the keys to a server',
  ledger: 'Check the books',
  db: 'Inspect, migrate, back up and restore the database',
};

function sessionCommand(name: keyof typeof import('./sessions.ts'), summary: string, flags?: Flags): CommandSpec {
  return { summary, flags: { ...flags, json, server }, load: async () => (await import('./sessions.ts'))[name] };
}

function batchCommand(
  name: Exclude<keyof typeof import('./batches.ts'), 'runEach'>,
  summary: string,
  flags?: Flags,
): CommandSpec {
  return { summary, flags: { ...flags, json, server }, load: async () => (await import('./batches.ts'))[name] };
}

function keyCommand(name: keyof typeof import('./keys.ts'), summary: string, flags?: Flags): CommandSpec {
  return { summary, flags, load: async () => (await import('./keys.ts'))[name] };
}

function secretCommand(name: keyof typeof import('./secrets.ts'), summary: string, flags?: Flags): CommandSpec {
  return { summary, flags: { ...flags, server }, load: async () => (await import('./secrets.ts'))[name] };
}

function notificationCommand(
  name: keyof typeof import('./notifications.ts'),
  summary: string,
  flags?: Flags,
): CommandSpec {
  return { summary, flags: { ...flags, server }, load: async () => (await import('./notifications.ts'))[name] };
}

function jobCommand(name: keyof typeof import('./jobs.ts'), summary: string, flags?: Flags): CommandSpec {
  return { summary, flags: { ...flags, json, server }, load: async () => (await import('./jobs.ts'))[name] };
}

function playbookCommand(name: keyof typeof import('./playbooks.ts'), summary: string, flags?: Flags): CommandSpec {
  return { summary, flags: { ...flags, server }, load: async () => (await import('./playbooks.ts'))[name] };
}

function dbCommand(name: keyof typeof import('./db.ts'), summary: string, flags?: Flags): CommandSpec {
  return { summary, flags, load: async () => (await import('./db.ts'))[name] };
}

/** Each command is keyed by its usage. */
export const COMMANDS: Record<string, CommandSpec> = {
  serve: {
    summary: 'Start the server and print a sign-in link',
    flags: { json: { help: 'when ready, print {url, apiKey, chain} as one line' } },
    settings: SERVE_SETTINGS,
    examples: ['serve', 'serve --price 0 --allow-private 127.0.0.1:3000'],
    load: async () => (await import('./serve.ts')).serve,
  },
  node: {
    summary: 'Run computers for the API nodes that share DATABASE_URL and REDIS_URL',
    flags: { json: { help: 'when ready, print {nodeId, url} as one line' } },
    settings: NODE_SETTINGS,
    examples: ['node --host 0.0.0.0 --max-sessions 20'],
    load: async () => (await import('./serve.ts')).node,
  },
  demo: {
    summary: 'Hire, pay, watch and verify a receipt on the demo shop, with no setting',
    flags: { out, json, server },
    settings: SERVE_SETTINGS,
    load: async () => (await import('./run.ts')).demo,
  },
  'run [task]': {
    summary: 'Hire an agent, show its steps and print the result',
    flags: { ...HIRE_FLAGS, ...OWN_WALLET_FLAGS, ...EACH_FLAGS, out, json, server },
    settings: SERVE_SETTINGS,
    examples: [
      'run "Find the opening hours" --url https://example.com',
      'run --playbook order.yaml --param item=Kettle --out results',
      'run --playbook order.yaml --each orders.csv > results.csv',
    ],
    load: async () => (await import('./run.ts')).run,
  },
  'login <name>': {
    summary: 'Sign in to a site yourself, and save that as a profile for later runs',
    flags: {
      url: { value: 'URL', help: 'the page to sign in on' },
      allowDomain: HIRE_FLAGS.allowDomain,
      ...CLIENT_CERT_FLAGS,
      maxSpend: HIRE_FLAGS.maxSpend,
      maxDuration: HIRE_FLAGS.maxDuration,
      json,
      server,
    },
    settings: SERVE_SETTINGS,
    examples: ['login shop --url https://shop.example/account'],
    load: async () => (await import('./profiles.ts')).login,
  },
  mcp: {
    summary: 'Serve the tools to an MCP host over stdio',
    flags: MCP_FLAGS,
    settings: SERVE_SETTINGS,
    examples: ['mcp', 'mcp --server https://agents.example.com --max-spend 2'],
    load: async () => (await import('./mcp.ts')).mcp,
  },
  'mcp install <host>': {
    summary: 'Add it, with the flags given, to claude-code, claude-desktop, cursor, vscode or codex',
    flags: {
      print: { help: 'print the configuration, and write nothing' },
      project: { help: "write this folder's configuration, and not your own" },
      hostConfig: { value: 'FILE', help: "write this file, in the host's format" },
      ...MCP_FLAGS,
    },
    settings: SERVE_SETTINGS,
    examples: ['mcp install claude-code', 'mcp install cursor --allow-private 127.0.0.1:3000'],
    load: async () => (await import('./mcp-install/install.ts')).install,
  },
  'sessions start [task]': {
    ...sessionCommand('start', 'Hire a session that stays live, and print its id', START_FLAGS),
    settings: SERVE_SETTINGS,
    examples: ['sessions start --url https://example.com'],
  },
  'sessions list': sessionCommand('list', 'List your sessions, newest first', {
    status: { value: 'STATUS', help: 'only live, completed, failed, ...' },
    outcome: { value: 'OUTCOME', help: 'only succeeded, failed, stopped or none' },
    cursor: { value: 'ID', help: 'go on after this session' },
  }),
  'sessions watch <id>': sessionCommand('watch', 'Show the steps until it ends; with --json, one event a line'),
  'sessions observe <id>': sessionCommand('observe', 'Print the page as text, with refs', {
    find: { value: 'TEXT', help: 'search the whole page' },
    cursor: { value: 'CURSOR', help: 'the next part of the page' },
    mode: { value: 'text', help: 'the readable text alone' },
  }),
  'sessions do <id> <action...>': {
    ...sessionCommand('act', 'Do one action or several, and print the page after them'),
    examples: [
      'sessions do ID click ref=e3',
      'sessions do ID type role=textbox name=Search text="green tea"',
      'sessions do ID click role=button name=File then click role=menuitem name=Export',
      'sessions do ID \'{"type": "press", "keys": "Enter"}\'',
    ],
  },
  'sessions reply <id> [words...]': {
    ...sessionCommand('reply', 'Answer an agent that asks for a person, without taking over', {
      code: { help: 'give a secret, which is typed or piped in, and which the agent never sees' },
    }),
    examples: ['sessions reply ID "The blue one"', 'sessions reply ID --code'],
  },
  'sessions screenshot <id>': sessionCommand('screenshot', 'Save a picture of the screen, and print its path', {
    out: { value: 'DIR', help: 'where to save it (default: here)' },
  }),
  'sessions files <id>': sessionCommand('files', 'List the files of a session', {
    out: { value: 'DIR', help: 'save them here' },
  }),
  'sessions failure <id>': sessionCommand('showFailures', "Print what the page showed when a playbook's step failed", {
    out: { value: 'DIR', help: 'save its picture here' },
  }),
  'sessions read <id> <name>': sessionCommand('read', 'Print a text, PDF, XLSX or DOCX file of a session as text', {
    page: { value: 'NUMBER', help: 'save a picture of this page of a PDF instead, and print its path' },
    out: { value: 'DIR', help: 'save pictures here, also those of the scanned pages' },
  }),
  'sessions put <id> <file...>': sessionCommand('put', 'Add files to a live session, even while its agent works', {
    ifExists: { value: 'WHAT', help: 'rename or replace, where a different file has the name' },
  }),
  'sessions cap <id> <usd>': sessionCommand('cap', "Change a running session's spending cap, or remove it with none"),
  'sessions stop <id>': sessionCommand('stop', 'End a session'),
  'sessions delete <id>': sessionCommand('remove', 'Erase an ended session for good, or only its files or recording', {
    file: { value: 'NAME', repeatable: true, help: 'delete only this file' },
    recording: { help: 'delete only the recording' },
  }),
  'sessions unpublish <id>': sessionCommand('unpublish', 'Make a public session private'),
  'sessions tokens <id>': sessionCommand('tokens', 'List the tokens and links that open a session', {
    cursor: { value: 'ID', help: 'go on after this token' },
  }),
  'sessions revoke <id> <token-id>': sessionCommand('revoke', 'Revoke one of them, with all that were made with it'),
  'sessions receipt <id>': {
    ...sessionCommand('receipt', 'Print the signed receipt, for verify', {
      bundle: { help: 'with the whole log and the anchors' },
    }),
    examples: ['sessions receipt ID --bundle > bundle.json'],
  },
  'batches list': batchCommand('list', 'List your batches, newest first', {
    cursor: { value: 'ID', help: 'go on after this batch' },
  }),
  'batches results <id>': batchCommand('results', "Print a batch's results as CSV", { out }),
  'batches stop <id>': batchCommand('stop', 'Stop a batch between two rows'),
  'batches resume <id>': {
    ...batchCommand('resume', 'Go on with the rows that are waiting, and follow the batch to its end', RESUME_FLAGS),
    settings: SERVE_SETTINGS,
  },
  'batches retry <id>': {
    ...batchCommand('retry', 'Run the failed rows again', {
      row: { value: 'NUMBER', repeatable: true, help: 'only this row' },
      unknown: { help: 'also repeat unknown rows, which may enter them twice' },
      ...RESUME_FLAGS,
    }),
    settings: SERVE_SETTINGS,
    examples: ['batches retry ID --playbook mended.yaml', 'batches retry ID --unknown --row 17'],
  },
  'batches delete <id>': batchCommand('remove', 'Erase an ended batch and its sessions for good'),
  'verify <file>': {
    summary: 'Check a receipt, a bundle or the proof of one event, offline',
    flags: {
      jwks: { value: 'FILE', help: "the operator's public keys, from /.well-known/jwks.json" },
      rpc: { value: 'URL', repeatable: true, help: 'also find the payments and anchors on this node' },
      recording: { value: 'FILE', help: "also check that this is the session's recording" },
      checkpoints: { value: 'FILE', help: 'a JSON list of the checkpoints that you kept' },
      json,
    },
    settings: {},
    examples: [
      'verify receipt.json --jwks jwks.json',
      'verify bundle.json --jwks jwks.json --rpc http://127.0.0.1:8545',
    ],
    load: async () => (await import('./verify.ts')).verify,
  },
  doctor: {
    summary: 'Check that this machine has the programs it needs, or that a model or payments work',
    flags: {
      fix: { help: 'install what is missing' },
      yes: { help: 'with --fix, ask nothing' },
      payments: { help: 'make the smallest payment on each test network, and report each step' },
      json,
      server,
    },
    settings: {
      chromium,
      ffmpeg,
      desktop,
      vmDir,
      model: { ...model, isValueOptional: true, help: 'call this model, or the default one, and say what is wrong' },
      modelBaseUrl,
      allowModel,
      reasoningEffort,
      stepTimeout,
      dataDir,
      ...MONEY_SETTINGS,
    },
    load: async () => async (invocation) => {
      if (invocation.switches.payments) return (await import('./doctor-payments.ts')).doctorPayments(invocation);
      if (invocation.typedSettings.includes('model'))
        return (await import('./doctor-model.ts')).doctorModel(invocation);
      return (await import('./doctor.ts')).doctor(invocation);
    },
  },
  'jobs create <name> [task]': {
    ...jobCommand('create', 'Save a job', JOB_FLAGS),
    examples: [
      'jobs create orders --playbook order.yaml --profile shop --cron "30 2 * * *" --time-zone Europe/Paris',
      'jobs create refund --saved-playbook refund --hook',
    ],
  },
  'jobs list': jobCommand('list', 'List your jobs, with their next and last runs'),
  'jobs update <job>': jobCommand('update', "Change a job's schedule, hook, limits, rows or saved playbook", {
    ...SCHEDULE_FLAGS,
    cron: { value: 'LINE', help: 'a new cron line, or "off"' },
    hook: { value: 'on|off', help: '"on" makes a new secret, and ends the old one' },
  }),
  'jobs runs <job>': jobCommand('runs', "List a job's runs, newest first", {
    status: { value: 'STATUS', help: 'only failed, missed, succeeded, ...' },
    cursor: { value: 'NUMBER', help: 'go on after this run' },
  }),
  'jobs run <job>': jobCommand('run', 'Run a job now, and wait for its outcome', {
    param: HIRE_FLAGS.param,
    each: { value: 'FILE', help: "enter these rows, in place of the job's own" },
    sheet: SCHEDULE_FLAGS.sheet,
    detach: { help: 'do not wait' },
  }),
  'jobs pause <job>': jobCommand('pause', 'Start no more runs'),
  'jobs resume <job>': jobCommand('resume', "Go on from the job's next time"),
  'jobs delete <job>': jobCommand('remove', 'Stop a job, and delete it with its history'),
  'playbooks export <session>': {
    ...playbookCommand('exportSession', "Print a session's steps as a playbook in YAML", {
      saveAs: { value: 'NAME', help: 'also keep it in the account, under a new name' },
    }),
    examples: ['playbooks export ID > order.yaml'],
  },
  'playbooks save <name> <file>': playbookCommand('save', 'Check a playbook, and keep it in place of any of that name'),
  'playbooks list': playbookCommand('list', 'List the saved playbooks', { json }),
  'playbooks show <name>': playbookCommand('show', 'Print a saved playbook'),
  'playbooks delete <name>': playbookCommand('remove', 'Delete a saved playbook'),
  'profiles list': {
    summary: 'List the saved logins, with their sites and dates',
    flags: { json, server },
    load: async () => (await import('./profiles.ts')).list,
  },
  'profiles delete <name>': {
    summary: 'Delete a saved login',
    flags: { server },
    load: async () => (await import('./profiles.ts')).remove,
  },
  'secrets set <name>': {
    ...secretCommand('set', 'Store a secret, whose value is typed or piped in', {
      domain: { value: 'DOMAIN', repeatable: true, help: 'a site where it may be typed, or * for any' },
      totp: { help: 'the value is the seed of one-time codes' },
    }),
    examples: ['secrets set SHOP_PASSWORD --domain shop.example'],
  },
  'secrets list': secretCommand('list', 'List the stored secrets, without their values', { json }),
  'secrets delete <name>': secretCommand('remove', 'Delete a stored secret'),
  'notifications add <url-or-address>': {
    ...notificationCommand('add', 'Add a webhook, or an e-mail address, which is sent a code', {
      event: { value: 'TYPE', repeatable: true, help: 'send only this type, such as job.paused (default: all)' },
      failuresOnly: { help: 'leave out what went well, as e-mail does by default' },
      json,
    }),
    examples: ['notifications add https://example.com/hooks', 'notifications add ops@example.com'],
  },
  'notifications confirm <id> <code>': notificationCommand('confirm', 'Enter the code that an address was sent'),
  'notifications list': notificationCommand('list', 'List them, with how the last delivery fared', { json }),
  'notifications delete <id>': notificationCommand('remove', 'Remove a webhook or an address'),
  'keys show': keyCommand('show', "Print the owner's API key"),
  'keys sign-in': keyCommand('signIn', 'Print a new sign-in link for the running server', { server }),
  'keys create [name]': keyCommand('create', 'Make an API key', {
    scope: {
      value: 'SCOPE',
      repeatable: true,
      help: 'read, hire, wallet, agents, diary or admin (default: read, hire)',
    },
    agent: { value: 'ID', help: "make it that agent's own key" },
    json,
    server,
  }),
  'keys list': keyCommand('list', 'List the API keys', { json, server }),
  'keys revoke <id>': keyCommand('revoke', 'Revoke an API key', { server }),
  'keys rotate': keyCommand('rotate', 'Sign receipts with a new key from now on', { server }),
  'ledger check': {
    summary: 'Reconcile payments, minutes and credit with each other and with the chains',
    flags: {
      days: { value: 'N', help: 'look back only this far (default: all payments, and 7 days for missing transfers)' },
      rate: { value: 'N', help: 'calls a second to each public node (default: 5)' },
      json,
      server,
    },
    settings: { dataDir, ...MONEY_SETTINGS },
    load: async () => (await import('./ledger.ts')).check,
  },
  'db status': dbCommand('status', 'List the migrations, applied or pending', { json }),
  'db migrate': dbCommand('migrate', 'Apply the pending migrations, as serve does'),
  'db down': dbCommand('down', 'Undo the newest migration', { yes: { help: 'go ahead even if that deletes rows' } }),
  'db backup <dir>': {
    ...dbCommand('backup', 'Copy the database, files, recordings and test chains into a new folder', {
      withMasterKey: { help: 'put the master key in too: whoever has the backup then has the wallets' },
      allowMissingFiles: { help: 'finish even if the store lacks files that the database names, and list them' },
    }),
    settings: { dataDir, store, s3Endpoint },
  },
  'db restore <dir>': {
    ...dbCommand('restore', 'Fill an empty database, built in or Postgres, from a backup'),
    settings: { dataDir, store, s3Endpoint },
  },
};
