import { AgentComputerError, type ErrorCode, invalidField } from '../../base/errors.ts';
import { patientFetch } from '../../guard/patient-fetch.ts';
import { WebUrl } from '../../protocol/fields.ts';
import type { ModelChoice } from '../../protocol/hire.ts';
import type { Model } from './model.ts';
import { createProviderFetch } from './provider-fetch.ts';
import { EFFORTS, type Effort, type Environment, type Provider, readVariable } from './providers/provider.ts';
import { PROVIDERS } from './providers/providers.ts';
import { createRedaction } from './redaction.ts';

export interface ModelSettings {
  env: Record<string, string | undefined>;
  /** `provider/id`. By default, the usual model of the first provider whose key is in `env`. */
  model?: string;
  /** The address of the `openai-compatible` models if any are named, or else of the default model's provider. */
  baseUrl?: string;
  /** Other models that hirers may pick on the operator's keys. */
  allowed?: string[];
  /** How hard the operator's models reason: by default `medium` for those that are known to, and unset for others. */
  reasoningEffort?: 'low' | 'medium' | 'high';
  /** Carries the requests made with a hirer's own key. Without it, a hirer cannot name a `baseUrl`. @internal */
  guardedFetch?: typeof fetch;
}

export interface Models {
  readonly defaultId: string | null;
  /** The default model comes first. */
  readonly allowedIds: string[];
  /** Setting any one of these gives a default model. @internal */
  readonly keyVariables: string[];
  /** Why there is no default, where the operator has models that this hirer is not offered. @internal */
  readonly whyNone?: string;
  /** Throws `no_model`, `model_not_allowed`, or `invalid_request` for a faulty model of the hirer's own. */
  choose(choice?: ModelChoice): Model;
  /** The address of one of the operator's models, without its query. Only the operator may see it. @internal */
  addressOf(id: string): string | undefined;
}

interface ModelName {
  id: string;
  provider: Provider;
  name: string;
}

/** What it takes to call a model. */
interface Access {
  apiKey: string;
  baseUrl: URL;
  env: Environment;
  fetch: typeof fetch;
  metered: boolean;
}

/** Opens the operator's models, and accepts a hirer's own. Nothing is loaded or contacted until one is used. */
export function openModels(settings: ModelSettings): Models {
  const { env, reasoningEffort } = settings;
  if (reasoningEffort !== undefined && !EFFORTS.includes(reasoningEffort)) {
    throw new AgentComputerError('invalid_setting', `reasoningEffort must be one of ${EFFORTS.join(', ')}.`);
  }
  const defaultId = settings.model?.trim() || findDefaultModel(env);
  const ids = [...(defaultId ? [defaultId] : []), ...(settings.allowed ?? [])];
  const names = ids.map((id) => parseId(id, 'invalid_setting'));
  const baseUrlProvider = (names.find(({ provider }) => provider.name === 'openai-compatible') ?? names[0])?.provider;
  if (settings.baseUrl && !baseUrlProvider) {
    throw new AgentComputerError(
      'invalid_setting',
      '--model-base-url needs a model: add --model openai-compatible/NAME.',
    );
  }

  const models = new Map<string, Model>();
  const addresses = new Map<string, string>();
  for (const name of names) {
    const baseUrl = name.provider === baseUrlProvider ? settings.baseUrl : undefined;
    const access = findOperatorAccess(name, env, baseUrl?.trim());
    models.set(name.id, createModel(name, access, reasoningEffort));
    addresses.set(name.id, access.baseUrl.origin + access.baseUrl.pathname);
  }
  const allowedIds = [...models.keys()];
  const keyVariables = PROVIDERS.flatMap((provider) =>
    provider.defaultModel ? provider.keyVariables.slice(0, 1) : [],
  );

  return {
    defaultId: defaultId ? (allowedIds[0] ?? null) : null,
    allowedIds,
    keyVariables,
    addressOf: (id) => addresses.get(id),
    choose(choice) {
      if (typeof choice === 'object') {
        const name = parseId(choice.id, 'invalid_request');
        return createModel(name, findHirerAccess(name, choice, settings.guardedFetch));
      }
      const id = choice ?? defaultId;
      if (!id || models.size === 0) throw noModel(keyVariables);
      const model = models.get(canonicalId(id));
      if (model) return model;
      throw new AgentComputerError(
        'model_not_allowed',
        `${id} is not offered here. Pick one of ${allowedIds.join(', ')}, or bring your own key as model: {id, apiKey}.`,
        { detail: { allowed: allowedIds } },
      );
    },
  };
}

function noModel(keyVariables: string[]): AgentComputerError {
  return new AgentComputerError(
    'no_model',
    `No model is set up. Set one of ${keyVariables.join(', ')} and restart, or name another provider's with --model, ` +
      'or bring your own key as model: {id, apiKey}, or send a playbook.',
    { detail: { keyVariables } },
  );
}

function findKey(provider: Provider, env: Environment): string | undefined {
  return provider.keyVariables.map((variable) => readVariable(env, variable)).find(Boolean);
}

function findDefaultModel(env: Environment): string | undefined {
  const provider = PROVIDERS.find((candidate) => candidate.defaultModel && findKey(candidate, env));
  return provider && `${provider.name}/${provider.defaultModel}`;
}

function canonicalId(id: string): string {
  return id.trim().replace(/^[^/]+/, (provider) => provider.toLowerCase());
}

function parseId(text: string, code: ErrorCode): ModelName {
  const id = canonicalId(text);
  const [, providerName, name] = /^([^/]+)\/(\S+)$/.exec(id) ?? [];
  const provider = PROVIDERS.find((candidate) => candidate.name === providerName);
  if (provider && name) return { id, provider, name };
  const known = PROVIDERS.map((candidate) => candidate.name).join(', ');
  throw new AgentComputerError(code, `The model "${text}" must be PROVIDER/ID, where PROVIDER is one of ${known}.`);
}

/** Returns undefined unless the text is an http(s) URL with no password in it. */
function parseBaseUrl(text: string | undefined): URL | undefined {
  if (!text || !WebUrl.safeParse(text).success) return undefined;
  const url = new URL(text);
  return url.username || url.password ? undefined : url;
}

function findLack({ provider, name }: ModelName, apiKey: string, env: Environment): string | undefined {
  if (provider.findLack) return provider.findLack(name, apiKey, env);
  return apiKey || provider.isSelfHosted ? undefined : `needs a key: set ${provider.keyVariables[0]}`;
}

function findOperatorAccess(model: ModelName, env: Environment, given: string | undefined): Access {
  const { id, provider, name } = model;
  const apiKey = findKey(provider, env) ?? '';
  const lack = findLack(model, apiKey, env);
  if (lack) throw new AgentComputerError('invalid_setting', `${id} ${lack}.`);
  const fromEnv = provider.urlVariable && readVariable(env, provider.urlVariable);
  const baseUrl = parseBaseUrl(given || fromEnv || provider.findBaseUrl?.(name, apiKey, env));
  if (!baseUrl) {
    const setting = (!given && provider.urlVariable) || '--model-base-url';
    throw new AgentComputerError(
      'invalid_setting',
      `${id} needs ${setting} to be an http(s) URL with no password in it, such as http://127.0.0.1:8080/v1.`,
    );
  }
  if (given || fromEnv) provider.completeUrl?.(baseUrl, !given);
  return { apiKey, baseUrl, env, fetch: patientFetch, metered: true };
}

function findHirerAccess(
  model: ModelName,
  { apiKey, baseUrl: given }: Exclude<ModelChoice, string>,
  guardedFetch: typeof fetch | undefined,
): Access {
  const { id, provider, name } = model;
  const baseUrl = parseBaseUrl(given ?? (provider.isSelfHosted ? undefined : provider.findBaseUrl?.(name, apiKey, {})));
  if (!baseUrl) throw invalidField('model.baseUrl', 'give an http(s) URL with no password in it.');
  if (!/^[\x21-\x7e]+$/.test(apiKey)) throw invalidField('model.apiKey', 'has a space or a character that no key has.');
  const lack = findLack(model, apiKey, {});
  if (lack) throw invalidField('model.id', `${id} ${lack}.`);
  if (given && !guardedFetch) {
    throw new AgentComputerError('model_not_allowed', 'This server calls no model at an address of your own.');
  }
  if (given) provider.completeUrl?.(baseUrl, false);
  return { apiKey, baseUrl, env: {}, fetch: guardedFetch ?? patientFetch, metered: false };
}

function createModel({ id, provider, name }: ModelName, access: Access, effort?: Effort): Model {
  const { apiKey, baseUrl, env, metered } = access;
  const baseURL = baseUrl.origin + baseUrl.pathname.replace(/\/$/, '');
  const connection = { apiKey, baseURL, fetch: createProviderFetch(access.fetch, baseUrl.searchParams) };
  const secrets = provider.secretVariables?.flatMap((variable) => readVariable(env, variable) ?? []) ?? [];
  // It is loaded once, since a provider may keep an access token.
  let loading: Promise<Model['generate']> | undefined;
  return {
    id,
    metered,
    reasoning: provider.reasoning?.(name, effort),
    async generate(request) {
      loading ??= provider.load(name, connection, env);
      return (await loading)(request);
    },
    redact: createRedaction([apiKey, ...secrets], baseUrl),
  };
}
