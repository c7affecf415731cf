import { LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { Secrets } from '../protocol/computer-settings.ts';
import { AgentComputerError } from '../protocol/errors.ts';
import { invalidInput } from '../protocol/fields.ts';
import type { HireInput } from '../protocol/hire.ts';
import type { Invocation } from './program.ts';
import { badFile, readUserText } from './user-file.ts';

const text = z.string().optional();

const RunOptions = z.object({
  url: text,
  playbook: text,
  param: z.array(z.string()).optional(),
  profile: text,
  saveProfile: z.boolean().optional(),
  secretsFile: text,
  brain: text,
  agent: text,
  maxSpend: text,
  maxDuration: text,
});

/** What the flags of `run` ask for. Files are read here, before any server starts. */
export async function hireRequestOf({ args: [task], options }: Invocation): Promise<HireInput> {
  const flags = RunOptions.parse(options);
  return {
    task: task?.trim() || undefined,
    // The server checks the name, and lists the ones that it knows.
    brain: flags.brain?.trim().toLowerCase() as HireInput['brain'],
    agentId: flags.agent,
    startUrl: flags.url && withScheme(flags.url.trim()),
    playbook: flags.playbook && (await readUserText(flags.playbook)),
    params: flags.param && Object.fromEntries(flags.param.map(splitParam)),
    profile: flags.profile,
    saveProfile: flags.saveProfile,
    secrets: flags.secretsFile ? await readSecrets(flags.secretsFile) : undefined,
    maxSpendUsd: flags.maxSpend?.replace(/^\$/, ''),
    maxDurationS: flags.maxDuration ? Number(flags.maxDuration) : undefined,
  };
}

/** As an address bar does. */
function withScheme(url: string): string {
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(url)) return url;
  return /^(localhost|127\.|\[::1\])/i.test(url) ? `http://${url}` : `https://${url}`;
}

function splitParam(param: string): [string, string] {
  const at = param.indexOf('=');
  if (at < 1) throw badUsage(`--param must be NAME=VALUE, not "${param}".`);
  return [param.slice(0, at).trim(), param.slice(at + 1)];
}

async function readSecrets(path: string): Promise<Secrets> {
  const source = (await readUserText(path)).replace(/\r\n?/g, '\n');
  if (!source.trim()) throw badFile(path, 'it is empty');
  const lineCounter = new LineCounter();
  // The failsafe schema keeps every value as text, so that a PIN of 0123 is not read as 123.
  const document = parseDocument(source, { schema: 'failsafe', lineCounter, logLevel: 'error' });
  // The parser's own message quotes the line, which may hold a secret.
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw badFile(path, `line ${lineCounter.linePos(problem.pos[0]).line} is not valid JSON or YAML`);
  const secrets = Secrets.safeParse(document.toJS());
  if (secrets.success) return secrets.data;
  throw badFile(path, `it must hold {NAME: {value or totp, domains}} (${invalidInput(secrets.error).message})`);
}

function badUsage(message: string): AgentComputerError {
  return new AgentComputerError('invalid_request', message);
}
