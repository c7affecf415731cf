import { AgentComputerError } from '../base/errors.ts';
import { MAX_GIVEN_BYTES } from '../protocol/given-file.ts';
import type { HireInput } from '../sdk/index.ts';
import { readClientCertificates } from './client-certificate.ts';
import type { Invocation } from './invocation.ts';
import { openFiles } from './local-files.ts';
import { readSecretsFile } from './secrets-file.ts';
import { readUserText } from './user-file.ts';

/** Builds the hire that the flags of `run` ask for. Files are read here, so that a bad one starts no server. */
export async function readHireRequest({ args: [task], options, switches, lists }: Invocation): Promise<HireInput> {
  const startUrl = options.url && withScheme(options.url.trim());
  return {
    task: task?.trim() || undefined,
    // The server checks the name, and lists the ones that it knows.
    brain: options.brain?.trim().toLowerCase() as HireInput['brain'],
    agentId: options.agent,
    startUrl,
    playbook: options.playbook && (await readUserText(options.playbook)),
    params: lists.param && Object.fromEntries(lists.param.map(splitParam)),
    files: lists.file && (await openHireFiles(lists.file)),
    repair: switches.repair,
    allowDomains: lists.allowDomain,
    trustAgent: switches.trustAgent,
    windowed: switches.windowed,
    profile: options.profile,
    saveProfile: switches.saveProfile,
    secrets: options.secretsFile ? await readSecretsFile(options.secretsFile) : undefined,
    storedSecrets: lists.secret,
    clientCertificates: await readClientCertificates({ options, lists }, startUrl),
    signRequests: switches.signRequests,
    maxSpendUsd: options.maxSpend?.replace(/^\$/, ''),
    maxDurationS: options.maxDuration ? Number(options.maxDuration) : undefined,
  };
}

async function openHireFiles(paths: string[]): Promise<HireInput['files']> {
  const files = await openFiles(paths);
  if (files.reduce((sum, { content }) => sum + content.size, 0) <= MAX_GIVEN_BYTES) return files;
  const message = `--file: a hire's files may be ${MAX_GIVEN_BYTES / 2 ** 20} MB in all. Add larger ones with "sessions put".`;
  throw new AgentComputerError('invalid_request', message);
}

/** Adds the scheme that a browser's address bar would add. */
function withScheme(url: string): string {
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(url)) return url;
  return /^(localhost|127\.|\[::1\])/i.test(url) ? `http://${url}` : `https://${url}`;
}

function splitParam(param: string): [string, string] {
  const at = param.indexOf('=');
  if (at < 1) throw new AgentComputerError('invalid_request', `--param must be NAME=VALUE, not "${param}".`);
  return [param.slice(0, at).trim(), param.slice(at + 1)];
}
