import { AgentComputerError, type ErrorCode, invalidField } from '../../base/errors.ts';
import { spellingsOf } from '../../guard/secret-spellings.ts';
import { isStandInKey } from '../../guard/stand-in-keys.ts';
import { WebUrl } from '../../protocol/fields.ts';
import type { ModelChoice } from '../../protocol/hire.ts';
import type { Model } from './model.ts';
import { createProviderFetch } from './provider-fetch.ts';
import { type Connection, PROVIDERS, type Provider } from './providers.ts';

export interface ModelSettings {
  env: Record<string, string | undefined>;
  /** `provider/id`. By default, the usual model of the first provider whose key is in `env`. */
  model?: string;
  /** The address of the `openai-compatible` models if any are named, or else of the default model's provider. */
  baseUrl?: string;
  /** Other models that hirers may pick on the operator's keys. */
  allowed?: string[];
  /** Carries the requests made with a hirer's own key. Without it, a hirer cannot name a `baseUrl`. @internal */
  guardedFetch?: typeof fetch;
}

export interface Models {
  readonly defaultId: string | null;
  /** The default model comes first. */
  readonly allowedIds: string[];
  /** Setting any one of these gives a default model. @internal */
  readonly keyVariables: string[];
  /** Throws `no_model`, `model_not_allowed`, or `invalid_request` for a faulty model of the hirer's own. */
  choose(choice?: ModelChoice): Model;
}

interface ModelName {
  id: string;
  provider: Provider;
  name: string;
}

/** Opens the operator's models, and accepts a hirer's own. Nothing is loaded or contacted until one is used. */
export function openModels(settings: ModelSettings): Models {
  const defaultId = settings.model?.trim() || findDefaultModel(settings.env);
  const ids = [...(defaultId ? [defaultId] : []), ...(settings.allowed ?? [])];
  const names = ids.map((id) => parseId(id, 'invalid_setting'));
  const baseUrlProvider = (names.find(({ provider }) => !provider.hosted) ?? names[0])?.provider;
  if (settings.baseUrl && !baseUrlProvider) {
    throw new AgentComputerError(
      'invalid_setting',
      '--model-base-url needs a model: add --model openai-compatible/NAME.',
    );
  }

  const models = new Map<string, Model>();
  for (const name of names) {
    const baseUrl = name.provider === baseUrlProvider ? settings.baseUrl : undefined;
    models.set(name.id, createOperatorModel(name, settings.env, baseUrl));
  }
  const allowedIds = [...models.keys()];
  const keyVariables = PROVIDERS.flatMap((provider) => (provider.hosted ? provider.keyVariables.slice(0, 1) : []));

  return {
    defaultId: defaultId ? (allowedIds[0] ?? null) : null,
    allowedIds,
    keyVariables,
    choose(choice) {
      if (typeof choice === 'object') return createHirerModel(choice, settings.guardedFetch);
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
    `No model is set up. Set one of ${keyVariables.join(', ')} and restart, ` +
      'or bring your own key as model: {id, apiKey}, or send a playbook.',
    { detail: { keyVariables } },
  );
}

function findKey(provider: Provider, env: ModelSettings['env']): string | undefined {
  return provider.keyVariables.map((variable) => env[variable]?.trim()).find(Boolean);
}

function findDefaultModel(env: ModelSettings['env']): string | undefined {
  const provider = PROVIDERS.find((candidate) => candidate.hosted && findKey(candidate, env));
  return provider?.hosted && `${provider.name}/${provider.hosted.defaultModel}`;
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

function isPlainUrl(url: string): boolean {
  if (!WebUrl.safeParse(url).success) return false;
  const { username, password } = new URL(url);
  return !username && !password;
}

function createOperatorModel(name: ModelName, env: ModelSettings['env'], baseUrl: string | undefined): Model {
  const { id, provider } = name;
  const apiKey = findKey(provider, env) ?? '';
  if (!apiKey && provider.hosted) {
    throw new AgentComputerError('invalid_setting', `${id} needs a key: set ${provider.keyVariables[0]}.`);
  }
  const fromEnv = provider.urlVariable && env[provider.urlVariable]?.trim();
  const baseURL = baseUrl?.trim() || fromEnv || provider.hosted?.baseUrl;
  if (!baseURL || !isPlainUrl(baseURL)) {
    const setting = !baseUrl && fromEnv ? provider.urlVariable : '--model-base-url';
    throw new AgentComputerError(
      'invalid_setting',
      `${id} needs ${setting} to be an http(s) URL with no password in it, such as http://127.0.0.1:8080/v1.`,
    );
  }
  return createModel(name, { apiKey, baseURL, fetch }, true);
}

function createHirerModel(choice: Exclude<ModelChoice, string>, guardedFetch: typeof fetch | undefined): Model {
  const name = parseId(choice.id, 'invalid_request');
  const baseURL = choice.baseUrl ?? name.provider.hosted?.baseUrl;
  if (!baseURL || !isPlainUrl(baseURL)) {
    throw invalidField('model.baseUrl', 'give an http(s) URL with no password in it.');
  }
  if (!/^[\x21-\x7e]+$/.test(choice.apiKey)) {
    throw invalidField('model.apiKey', 'has a space or a character that no key has.');
  }
  if (choice.baseUrl && !guardedFetch) {
    throw new AgentComputerError('model_not_allowed', 'This server calls no model at an address of your own.');
  }
  return createModel(name, { apiKey: choice.apiKey, baseURL, fetch: guardedFetch ?? fetch }, false);
}

function createModel({ id, provider, name }: ModelName, connection: Connection, metered: boolean): Model {
  const { apiKey, baseURL } = connection;
  const { host, hostname } = new URL(baseURL);
  return {
    id,
    metered,
    async generate(request) {
      const languageModel = await provider.load(name, { ...connection, fetch: createProviderFetch(connection.fetch) });
      return languageModel.doGenerate(request);
    },
    // Errors go to the session's log, which watchers read.
    redact(message) {
      const keyless = isStandInKey(apiKey)
        ? message
        : message.replace(new RegExp(spellingsOf(apiKey).join('|'), 'g'), '[key]');
      return [baseURL, host, hostname].reduce((text, address) => text.replaceAll(address, '[address]'), keyless);
    },
  };
}
