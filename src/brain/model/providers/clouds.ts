import type { LanguageModelV3Message } from '@ai-sdk/provider';
import { generateWith } from '../model.ts';
import { type Environment, type Provider, readVariable } from './provider.ts';
import { bedrockReasoning, claudeReasoning, geminiReasoning, gptReasoning } from './reasoning.ts';

export const AZURE: Provider = {
  name: 'azure',
  keyVariables: ['AZURE_API_KEY', 'AZURE_OPENAI_API_KEY'],
  urlVariable: 'AZURE_OPENAI_ENDPOINT',
  findBaseUrl(_name, _key, env) {
    const resource = readVariable(env, 'AZURE_RESOURCE_NAME');
    return resource && `https://${resource}.openai.azure.com/openai/v1`;
  },
  // The portal shows a resource's bare address, and a deployment's with a path and a dated version.
  completeUrl(url) {
    url.pathname = url.pathname.replace(/^\/$|\/openai(\/.*)?$/, '/openai/v1');
    url.searchParams.delete('api-version');
  },
  reasoning: gptReasoning,
  async load(deployment, connection) {
    const { createAzure } = await import('@ai-sdk/azure');
    return generateWith(createAzure(connection).responses(deployment));
  },
};

const findRegion = (env: Environment): string => readVariable(env, 'AWS_REGION') ?? 'us-east-1';

const readAwsKeys = (env: Environment) => ({
  accessKeyId: readVariable(env, 'AWS_ACCESS_KEY_ID') ?? '',
  secretAccessKey: readVariable(env, 'AWS_SECRET_ACCESS_KEY') ?? '',
  sessionToken: readVariable(env, 'AWS_SESSION_TOKEN'),
});

export const BEDROCK: Provider = {
  name: 'bedrock',
  keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
  secretVariables: ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  findBaseUrl: (_name, _key, env) => `https://bedrock-runtime.${findRegion(env)}.amazonaws.com`,
  findLack(_name, apiKey, env) {
    const { accessKeyId, secretAccessKey } = readAwsKeys(env);
    if (apiKey || (accessKeyId && secretAccessKey)) return undefined;
    return 'needs a key: set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY';
  },
  reasoning: bedrockReasoning,
  async load(modelName, connection, env) {
    const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock');
    const bedrock = createAmazonBedrock({ ...connection, ...readAwsKeys(env), region: findRegion(env) });
    const generate = generateWith(bedrock(modelName));
    if (!modelName.includes('claude')) return generate;
    return (request) => generate({ ...request, prompt: request.prompt.map(toCachePoint) });
  },
};

function toCachePoint(message: LanguageModelV3Message): LanguageModelV3Message {
  if (!message.providerOptions?.anthropic?.cacheControl) return message;
  return { ...message, providerOptions: { bedrock: { cachePoint: { type: 'default' } } } };
}

const isClaude = (modelName: string): boolean => modelName.startsWith('claude');

const readProject = (env: Environment) => ({
  project: readVariable(env, 'GOOGLE_VERTEX_PROJECT'),
  location: readVariable(env, 'GOOGLE_VERTEX_LOCATION') ?? 'global',
});

function findVertexHost(location: string): string {
  if (location === 'global') return 'aiplatform.googleapis.com';
  const isMultiRegion = location === 'us' || location === 'eu';
  return isMultiRegion ? `aiplatform.${location}.rep.googleapis.com` : `${location}-aiplatform.googleapis.com`;
}

export const VERTEX: Provider = {
  name: 'vertex',
  keyVariables: ['GOOGLE_VERTEX_API_KEY'],
  findBaseUrl(modelName, apiKey, env) {
    if (apiKey && !isClaude(modelName)) return 'https://aiplatform.googleapis.com/v1/publishers/google';
    const { project, location } = readProject(env);
    const publisher = isClaude(modelName) ? 'anthropic/models' : 'google';
    return `https://${findVertexHost(location)}/v1/projects/${project}/locations/${location}/publishers/${publisher}`;
  },
  // A hirer has no project, so their requests never carry this machine's Google credentials.
  findLack(modelName, apiKey, env) {
    if (readProject(env).project) return undefined;
    if (isClaude(modelName)) return "takes no API key, but the operator's Google credentials and GOOGLE_VERTEX_PROJECT";
    return apiKey ? undefined : 'needs GOOGLE_VERTEX_API_KEY, or Google credentials and GOOGLE_VERTEX_PROJECT';
  },
  reasoning: (modelName, effort) => (isClaude(modelName) ? claudeReasoning : geminiReasoning)(modelName, effort),
  async load(modelName, connection, env) {
    const place = readProject(env);
    const keyFilename = readVariable(env, 'GOOGLE_APPLICATION_CREDENTIALS');
    const settings = { ...connection, ...place, googleAuthOptions: { projectId: place.project, keyFilename } };
    if (isClaude(modelName)) {
      const { createVertexAnthropic } = await import('@ai-sdk/google-vertex/anthropic');
      return generateWith(createVertexAnthropic(settings)(modelName));
    }
    const { createVertex } = await import('@ai-sdk/google-vertex');
    return generateWith(createVertex(settings)(modelName));
  },
};
