const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];
/** A browser runs or shows these itself. Any other scheme opens an app, as `cursor:` does. */
const BROWSER_SCHEMES = /^(https?|wss?|ftp|javascript|vbscript|data|blob|file|filesystem|about|view-source):$/;

const isLoopback = ({ protocol, hostname }: URL): boolean => protocol === 'http:' && LOOPBACK_NAMES.includes(hostname);

export const staysOnDevice = (uri: URL): boolean => isLoopback(uri) || !BROWSER_SCHEMES.test(uri.protocol);

export function isSafeRedirectUri(text: string): boolean {
  if (!URL.canParse(text) || text.includes('#')) return false;
  const uri = new URL(text);
  return !uri.username && !uri.password && (uri.protocol === 'https:' || staysOnDevice(uri));
}

/** An app on the user's machine listens on whichever port is free, so there alone the port may differ (RFC 8252). */
export function matchesRedirectUri(given: string, registered: string): boolean {
  if (!isSafeRedirectUri(given)) return false;
  if (given === registered) return true;
  if (!URL.canParse(registered)) return false;
  const [one, other] = [new URL(given), new URL(registered)];
  one.port = other.port;
  return isLoopback(one) && one.href === other.href;
}
