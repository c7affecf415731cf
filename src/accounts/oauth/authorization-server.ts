import OAuth2Server from '@node-oauth/oauth2-server';
import { invalidField } from '../../base/errors.ts';
import type { AuthorizationRequest } from '../../protocol/api/oauth.ts';
import { GRANT_TYPES, oauthError } from './answers.ts';
import type { OauthClients } from './clients.ts';
import { matchesRedirectUri, staysOnDevice } from './redirect-uris.ts';
import { type GrantKey, KEY_SCOPES, LIFETIMES_S, newOauthSecret, type OauthTokens } from './tokens.ts';

type Model = OAuth2Server.AuthorizationCodeModel & OAuth2Server.RefreshTokenModel;

interface Parts {
  url: string;
  clients: OauthClients;
  tokens: OauthTokens;
}

const clientOf = (id: string): OAuth2Server.Client => ({ id, grants: GRANT_TYPES });

/** Connects the library, which runs the grants and checks PKCE, to our storage. Its "user" is the grant's key. */
function createModel({ clients, tokens }: Parts): Model {
  const scope = KEY_SCOPES;
  return {
    getClient: async (id, secret) => clients.authenticates(id, secret) && clientOf(id),
    generateAccessToken: async () => newOauthSecret('access'),
    generateRefreshToken: async () => newOauthSecret('refresh'),
    generateAuthorizationCode: async () => newOauthSecret('code'),
    // Access tokens are checked with every other credential, and not by the library.
    getAccessToken: async () => false,
    async saveAuthorizationCode(code, client, user) {
      const { authorizationCode, redirectUri, codeChallenge } = code;
      await tokens.save('code', authorizationCode, {
        key: user as GrantKey,
        clientId: client.id,
        redirectUri,
        codeChallenge,
      });
      return { ...code, client, user };
    },
    async getAuthorizationCode(authorizationCode) {
      const found = await tokens.find('code', authorizationCode);
      if (!found?.redirectUri || !found.codeChallenge) return false;
      const { key: user, clientId, redirectUri, codeChallenge, expiresAt } = found;
      return { authorizationCode, expiresAt, redirectUri, codeChallenge, scope, client: clientOf(clientId), user };
    },
    revokeAuthorizationCode: ({ authorizationCode }) => tokens.useUp(authorizationCode),
    async saveToken(token, client, user) {
      const grant = { key: user as GrantKey, clientId: client.id };
      await tokens.save('access', token.accessToken, grant);
      if (token.refreshToken) await tokens.save('refresh', token.refreshToken, grant);
      return { ...token, accessToken: token.accessToken, client, user };
    },
    async getRefreshToken(refreshToken) {
      const found = await tokens.find('refresh', refreshToken);
      return found ? { refreshToken, scope, client: clientOf(found.clientId), user: found.key } : false;
    },
    revokeToken: ({ refreshToken }) => tokens.useUp(refreshToken),
  };
}

/** OAuth 2.1 as the MCP specification has it, with `/mcp` as the one resource. */
export class AuthorizationServer {
  readonly #parts: Parts;
  readonly #model: Model;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#model = createModel(parts);
  }

  /** A request that fails here is shown to the person, and never sent on to an address that has not been checked. */
  async review({ client_id: clientId, redirect_uri: given, resource }: AuthorizationRequest) {
    if (!this.#isOurs(resource)) throw invalidField('resource', `this server signs in only to ${this.#parts.url}/mcp.`);
    const { client_name: clientName = 'An unnamed app', redirect_uris: uris } =
      await this.#parts.clients.describe(clientId);
    const redirectUri = given ?? (uris.length === 1 ? uris[0] : undefined);
    if (!redirectUri || !uris.some((uri) => matchesRedirectUri(redirectUri, uri)))
      throw invalidField('redirect_uri', 'is not one that this app registered.');
    const uri = new URL(redirectUri);
    const destination = uri.protocol.startsWith('http') ? uri.host : `${uri.protocol}//${uri.host}`;
    return { clientName, redirectUri, destination, isLocal: staysOnDevice(uri) };
  }

  /** Returns the address that takes the person's answer to the client. */
  async answer(request: AuthorizationRequest, accountId: string, isAllowed: boolean): Promise<string> {
    const { clientName, redirectUri, destination } = await this.review(request);
    const uri = new URL(redirectUri);
    if (isAllowed) {
      const key = await this.#parts.tokens.issueKey(accountId, `MCP: ${clientName} (${destination})`);
      uri.searchParams.set('code', await this.#issueCode(request, redirectUri, key));
    } else {
      uri.searchParams.set('error', 'access_denied');
    }
    if (request.state !== undefined) uri.searchParams.set('state', request.state);
    uri.searchParams.set('iss', this.#parts.url);
    return uri.href;
  }

  async trade(form: string, headers: Record<string, string>): Promise<Response> {
    // Every sign-in has the same scopes, so those that the client names are left aside.
    const { scope: _, ...body } = Object.fromEntries(new URLSearchParams(form));
    if (!this.#isOurs(body.resource))
      return oauthError('invalid_target', `The one resource is ${this.#parts.url}/mcp.`);
    const length = { 'content-length': String(form.length) };
    const request = new OAuth2Server.Request({ method: 'POST', query: {}, headers: { ...headers, ...length }, body });
    const response = new OAuth2Server.Response();
    const options = {
      accessTokenLifetime: LIFETIMES_S.access,
      refreshTokenLifetime: LIFETIMES_S.refresh,
      requireClientAuthentication: { authorization_code: false, refresh_token: false },
    };
    try {
      await new OAuth2Server({ model: this.#model }).token(request, response, options);
      return Response.json(response.body, { headers: response.headers });
    } catch (error) {
      if (!(error instanceof OAuth2Server.OAuthError) || error.code >= 500) throw error;
      return oauthError(error.name, error.message, { status: error.code, headers: response.headers });
    }
  }

  async #issueCode(asked: AuthorizationRequest, redirectUri: string, key: GrantKey): Promise<string> {
    // The client has been reviewed, and has no secret to show on this path.
    const getClient = async (id: string) => ({ ...clientOf(id), redirectUris: [redirectUri] });
    const { response_type, client_id, code_challenge, code_challenge_method } = asked;
    const query = { response_type, client_id, code_challenge, code_challenge_method };
    const { authorizationCode } = await new OAuth2Server({ model: { ...this.#model, getClient } }).authorize(
      new OAuth2Server.Request({ method: 'GET', headers: {}, query }),
      new OAuth2Server.Response(),
      { allowEmptyState: true, authenticateHandler: { handle: () => key } },
    );
    return authorizationCode;
  }

  #isOurs(resource: string | undefined): boolean {
    const { url } = this.#parts;
    return resource === undefined || [url, `${url}/mcp`].includes(resource.replace(/\/?(\?.*)?$/, ''));
  }
}
