import { z } from 'zod';
import { storableText } from '../fields.ts';
import type { RouteTable } from './route-spec.ts';

const Words = z.array(z.string());
const FORM = { body: z.string(), bodyType: 'application/x-www-form-urlencoded', maxBodyBytes: 64 * 1024 } as const;
/** These answer a failure in OAuth's own form, with `error` and `error_description`. */
const FOR_CLIENTS = { access: 'public', authentication: 'oauth-client', mayAnswerRaw: true } as const;

export const ClientMetadata = z.object({
  client_name: storableText(200).optional(),
  redirect_uris: z.array(storableText(512)).min(1).max(10),
  token_endpoint_auth_method: z.string().optional(),
});
export type ClientMetadata = z.infer<typeof ClientMetadata>;

/** The query with which a client sends its user to `/oauth/authorize`. */
const AuthorizationRequest = z.object({
  response_type: z.literal('code', 'must be "code"'),
  client_id: storableText(16_384),
  redirect_uri: storableText(512).optional(),
  code_challenge: z.string('is needed: use PKCE').regex(/^[\w-]{43}$/, 'must be a SHA-256 hash in base64url'),
  code_challenge_method: z.literal('S256', 'must be "S256"'),
  state: z.string().max(4096).optional(),
  resource: z.string().max(2048).optional(),
});
export type AuthorizationRequest = z.infer<typeof AuthorizationRequest>;

const RESOURCE = {
  summary: 'Where an MCP client signs in (RFC 9728)',
  access: 'public',
  authentication: 'oauth-client',
  answers: {
    200: z.object({
      resource: z.string(),
      resource_name: z.string(),
      authorization_servers: Words,
      scopes_supported: Words,
      bearer_methods_supported: Words,
    }),
  },
} as const;

export const OAUTH_ROUTES = {
  'GET /.well-known/oauth-protected-resource': RESOURCE,
  'GET /.well-known/oauth-protected-resource/mcp': RESOURCE,
  'GET /.well-known/oauth-authorization-server': {
    summary: "The endpoints of this server's OAuth (RFC 8414)",
    access: 'public',
    authentication: 'oauth-client',
    answers: { 200: z.record(z.string(), z.union([z.string(), z.boolean(), Words])) },
  },
  'POST /oauth/register': {
    ...FOR_CLIENTS,
    summary: 'Register an MCP client (RFC 7591)',
    body: z.unknown(),
    documentedBody: ClientMetadata,
    answers: {
      201: ClientMetadata.extend({
        client_id: z.string(),
        client_secret: z.string().optional(),
        client_secret_expires_at: z.literal(0).optional(),
        grant_types: Words,
        response_types: Words,
      }),
    },
  },
  'POST /oauth/token': {
    ...FOR_CLIENTS,
    ...FORM,
    summary: 'Trade a code or a refresh token for an access token to /mcp',
    answers: {
      200: z.object({
        access_token: z.string(),
        token_type: z.string(),
        expires_in: z.int(),
        refresh_token: z.string(),
        scope: z.string(),
      }),
    },
  },
  'POST /oauth/revoke': {
    ...FOR_CLIENTS,
    ...FORM,
    summary: "End an MCP client's sign-in, by any of its tokens (RFC 7009)",
    answers: { 200: null },
  },
  'GET /api/oauth/consent': {
    summary: 'Which MCP client asks to sign in, and where the answer would go',
    access: 'account',
    query: AuthorizationRequest,
    answers: { 200: z.object({ clientName: z.string(), destination: z.string(), isLocal: z.boolean() }) },
  },
  'POST /api/oauth/consent': {
    summary: 'Allow or refuse that client, and get the address that tells it so',
    access: 'account',
    query: AuthorizationRequest,
    body: z.strictObject({ isAllowed: z.boolean() }),
    answers: { 200: z.object({ redirectUrl: z.string() }) },
  },
} as const satisfies RouteTable;
