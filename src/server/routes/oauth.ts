import { GRANT_TYPES, oauthError } from '../../accounts/oauth/answers.ts';
import { OauthClients } from '../../accounts/oauth/clients.ts';
import { isSafeRedirectUri } from '../../accounts/oauth/redirect-uris.ts';
import { KEY_SCOPES } from '../../accounts/oauth/tokens.ts';
import { authorize } from '../../accounts/permissions.ts';
import { ClientMetadata, type OAUTH_ROUTES } from '../../protocol/api/oauth.ts';
import { invalidInput } from '../../protocol/fields.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

export function oauthHandlers({ url, sealer, egress, oauthTokens: tokens }: Services): Handlers<typeof OAUTH_ROUTES> {
  const clients = new OauthClients(sealer, egress.fetch);
  // Most servers never meet an OAuth client, and its library is slow to load.
  async function openServer() {
    const { AuthorizationServer } = await import('../../accounts/oauth/authorization-server.ts');
    return new AuthorizationServer({ url, clients, tokens });
  }
  const describeResource = () => ({
    resource: `${url}/mcp`,
    resource_name: 'Agent Computer',
    authorization_servers: [url],
    scopes_supported: KEY_SCOPES,
    bearer_methods_supported: ['header'],
  });

  return {
    'GET /.well-known/oauth-protected-resource': describeResource,
    'GET /.well-known/oauth-protected-resource/mcp': describeResource,

    'GET /.well-known/oauth-authorization-server': () => ({
      issuer: url,
      authorization_endpoint: `${url}/oauth/authorize`,
      token_endpoint: `${url}/oauth/token`,
      registration_endpoint: `${url}/oauth/register`,
      revocation_endpoint: `${url}/oauth/revoke`,
      scopes_supported: KEY_SCOPES,
      response_types_supported: ['code'],
      grant_types_supported: GRANT_TYPES,
      code_challenge_methods_supported: ['S256'],
      token_endpoint_auth_methods_supported: ['none', 'client_secret_post', 'client_secret_basic'],
      authorization_response_iss_parameter_supported: true,
      // A server on a laptop or an intranet may not reach a client's document, and registration needs no network.
      client_id_metadata_document_supported: url.startsWith('https:'),
    }),

    'POST /oauth/register': ({ body }) => {
      const { data, error } = ClientMetadata.safeParse(body);
      if (error) return oauthError('invalid_client_metadata', invalidInput(error).message);
      if (!data.redirect_uris.every(isSafeRedirectUri))
        return oauthError(
          'invalid_redirect_uri',
          "Use https, http on loopback, or your app's own scheme, with no fragment.",
        );
      return { ...clients.register(data), grant_types: GRANT_TYPES, response_types: ['code'] };
    },

    'POST /oauth/token': async ({ c, body }) => (await openServer()).trade(body, c.req.header()),

    'POST /oauth/revoke': async ({ body }) => {
      const token = new URLSearchParams(body).get('token');
      if (!token) return oauthError('invalid_request', 'Give the token to revoke.');
      await tokens.revoke(token);
      return undefined;
    },

    'GET /api/oauth/consent': async ({ query }) => {
      const { clientName, destination, isLocal } = await (await openServer()).review(query);
      return { clientName, destination, isLocal };
    },

    'POST /api/oauth/consent': async ({ caller, query, body }) => {
      // A client's sign-in renews itself without end, so a weaker credential must not lead to one.
      authorize(caller, { to: 'make-sign-in' });
      return { redirectUrl: await (await openServer()).answer(query, caller.account.id, body.isAllowed) };
    },
  };
}
