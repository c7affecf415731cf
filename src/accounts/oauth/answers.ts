export const GRANT_TYPES = ['authorization_code', 'refresh_token'];

export function oauthError(error: string, description: string, init?: ResponseInit): Response {
  return Response.json({ error, error_description: description }, { status: 400, ...init });
}
