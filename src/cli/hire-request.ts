import { AgentComputerError, messageOf } from '../base/errors.ts';
import { MAX_GIVEN_BYTES } from '../protocol/given-file.ts';
import type { HireInput } from '../sdk/index.ts';
import { readClientCertificates } from './client-certificate.ts';
import { badFlags, parseGeolocation, parseViewport, readNumber, readOnOff } from './flag-values.ts';
import type { Invocation } from './invocation.ts';
import { openFiles } from './local-files.ts';
import { readSecretsFile } from './secrets-file.ts';
import { badFile, readUserText } from './user-file.ts';

/** Builds the hire that the flags of `run` ask for. Files are read here, so that a bad one starts no server. */
export async function readHireRequest(invocation: Invocation): Promise<HireInput> {
  const {
    args: [task],
    options,
    switches,
    lists,
  } = invocation;
  const startUrl = options.url && withScheme(options.url.trim());
  return {
    task: task?.trim() || undefined,
    brain: toChoice(options.brain),
    agentId: options.agent,
    startUrl,
    playbook: options.playbook && (await readUserText(options.playbook)),
    params: readParams(invocation),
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
    maxPriceUsd: options.maxPrice?.replace(/^\$/, ''),
    maxPriceThree: options.maxPriceThree,
    maxDurationS: readNumber(invocation, 'maxDuration'),
    roomId: options.room,
    guidedLogin: switches.guidedLogin,
    outputSchema: options.outputSchema ? await readJsonFile(options.outputSchema) : undefined,
    model: await readModel(invocation),
    maxSteps: readNumber(invocation, 'maxSteps'),
    idleTimeoutS: readNumber(invocation, 'idleTimeout'),
    keepAlive: switches.keepAlive,
    queueTimeoutS: readNumber(invocation, 'queueTimeout'),
    asset: options.asset,
    network: options.network,
    prepayMinutes: readNumber(invocation, 'prepayMinutes'),
    record: readOnOff(invocation, 'record'),
    webhook: await readWebhook(invocation),
    denyDomains: lists.denyDomain,
    proxy: options.proxy,
    viewport: options.viewport === undefined ? undefined : parseViewport(options.viewport),
    userAgent: options.userAgent,
    geolocation: options.geolocation === undefined ? undefined : parseGeolocation(options.geolocation),
    locale: options.locale,
    timeZone: options.timeZone,
    tier: toChoice(options.tier),
    payWith: toChoice(options.payWith),
    visibility: toChoice(options.visibility),
    device: toChoice(options.device),
    permissions: lists.permission as HireInput['permissions'],
  };
}

/** The server checks the word, and lists the ones that it knows. */
const toChoice = <Choice>(text: string | undefined): Choice => text?.trim().toLowerCase() as Choice;

export function readParams({ lists }: Invocation): Record<string, string> | undefined {
  return lists.param && Object.fromEntries(lists.param.map(splitParam));
}

async function readModel({ options }: Invocation): Promise<HireInput['model']> {
  const { useModel: id, useModelKeyFile: keyFile, useModelUrl: baseUrl } = options;
  if (!keyFile && !baseUrl) return id;
  if (!id || !keyFile) throw badFlags('Your own model needs both --use-model and --use-model-key-file.');
  return { id, apiKey: (await readUserText(keyFile)).trim(), baseUrl };
}

async function readWebhook({
  options: { webhook: url, webhookSecretFile },
}: Invocation): Promise<HireInput['webhook']> {
  if (!url && !webhookSecretFile) return undefined;
  if (!url || !webhookSecretFile) throw badFlags('A webhook needs both --webhook and --webhook-secret-file.');
  return { url, secret: (await readUserText(webhookSecretFile)).trim() };
}

async function readJsonFile(path: string): Promise<Record<string, unknown>> {
  const text = await readUserText(path);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badFile(path, `it is not JSON (${messageOf(error)})`);
  }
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
