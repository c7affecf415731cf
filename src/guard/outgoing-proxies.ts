import { isIP } from 'node:net';
import { AgentComputerError } from '../base/errors.ts';
import { canonicalHost, type Endpoint } from './address-policy.ts';
import { isInRange, isRange } from './address-range.ts';

/** No proxy elsewhere could reach this machine's loopback. */
const ALWAYS_DIRECT = ['localhost', '127.0.0.0/8', '::1', '0.0.0.0'];

/** The proxies through which the operator's network reaches the web, as the usual variables name them. */
export interface OutgoingProxies {
  http: URL | undefined;
  https: URL;
  /** The entries of `NO_PROXY`. */
  exceptions: string[];
}

/** Returns undefined if no proxy is named. Throws `invalid_setting`. As in curl, a name in lower case wins. */
export function readOutgoingProxies(env: Record<string, string | undefined>): OutgoingProxies | undefined {
  const read = (name: string): string => env[name.toLowerCase()]?.trim() || env[name]?.trim() || '';
  const [http, https = http] = ['HTTP_PROXY', 'HTTPS_PROXY'].map((name) => parseProxy(name, read(name)));
  return (
    https && {
      http,
      https,
      exceptions: [
        ...ALWAYS_DIRECT,
        ...read('NO_PROXY')
          .split(/[\s,]+/)
          .filter(Boolean),
      ],
    }
  );
}

/** Returns the proxy for a connection, or undefined if it is made directly. */
export function chooseProxy(proxies: OutgoingProxies, endpoint: Endpoint, isPlainHttp: boolean): URL | undefined {
  if (proxies.exceptions.some((entry) => covers(entry, endpoint))) return undefined;
  return isPlainHttp ? proxies.http : proxies.https;
}

/** The error never quotes the value, which may hold a password. */
function parseProxy(name: string, text: string): URL | undefined {
  if (!text) return undefined;
  const address = text.includes('://') ? text.replace(/^socks5h:/i, 'socks5:') : `http://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const isWellFormed = url?.hostname && /^\/?$/.test(url.pathname + url.search + url.hash);
  if (isWellFormed && /^(https?|socks5):$/.test(url.protocol) && canDecode(`${url.username}:${url.password}`))
    return url;
  const message =
    `${name} must be an http, https or socks5 URL, as in http://USER:PASSWORD@proxy.example.com:3128, ` +
    'with any special character of the password percent-encoded.';
  throw new AgentComputerError('invalid_setting', message);
}

function canDecode(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

/** A name covers its subdomains. A range covers only hosts that are written as addresses. */
function covers(entry: string, { host, port }: Endpoint): boolean {
  if (entry === '*') return true;
  if (isRange(entry)) return isInRange(host, entry);
  const [, named = entry, onlyPort] = isIP(entry) ? [] : (/^(.+):(\d+)$/.exec(entry) ?? []);
  if (/[/@?#]/.test(named) || (onlyPort && Number(onlyPort) !== port)) return false;
  const name = canonicalHost(named.replace(/^\*?\./, ''));
  return host === name || host.endsWith(`.${name}`);
}

/** Tinyproxy answers a wrong password with 401, where others say 407. */
export function describeProxyRefusal(status: number | undefined, host: string): string {
  const remedy = status === 401 || status === 407 ? 'check the user and password in HTTPS_PROXY' : 'check the address';
  return `The server's outgoing proxy answered ${status} for ${host}: ${remedy}.`;
}
