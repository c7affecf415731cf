import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import type { HireInput } from '../protocol/hire.ts';
import type { Invocation } from './program.ts';
import { readSecretsFile } from './secrets-file.ts';
import { readUserText } from './user-file.ts';

const text = z.string().optional();

const RunOptions = z.object({
  url: text,
  playbook: text,
  param: z.array(z.string()).optional(),
  profile: text,
  saveProfile: z.boolean().optional(),
  secretsFile: text,
  repair: z.boolean().optional(),
  allowDomain: z.array(z.string()).optional(),
  trustAgent: z.boolean().optional(),
  brain: text,
  agent: text,
  maxSpend: text,
  maxDuration: text,
});

/** What the flags of `run` ask for. Files are read here, before any server starts. */
export async function readHireRequest({ args: [task], options }: Invocation): Promise<HireInput> {
  const flags = RunOptions.parse(options);
  return {
    task: task?.trim() || undefined,
    // The server checks the name, and lists the ones that it knows.
    brain: flags.brain?.trim().toLowerCase() as HireInput['brain'],
    agentId: flags.agent,
    startUrl: flags.url && withScheme(flags.url.trim()),
    playbook: flags.playbook && (await readUserText(flags.playbook)),
    params: flags.param && Object.fromEntries(flags.param.map(splitParam)),
    repair: flags.repair,
    allowDomains: flags.allowDomain,
    trustAgent: flags.trustAgent,
    profile: flags.profile,
    saveProfile: flags.saveProfile,
    secrets: flags.secretsFile ? await readSecretsFile(flags.secretsFile) : undefined,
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
  if (at < 1) throw new AgentComputerError('invalid_request', `--param must be NAME=VALUE, not "${param}".`);
  return [param.slice(0, at).trim(), param.slice(at + 1)];
}
