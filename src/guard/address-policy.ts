import { lookup } from 'node:dns/promises';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';
import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { type AddressRange, isInRange, isRange, opensAddress } from './address-range.ts';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'socks5:': 1080 };
/** Clash, Surge and sing-box answer every name with an address from this block. */
const FAKE_IP_RANGE = '198.18.0.0/15';
/** A name with no dot, or with an ending that the public DNS does not have. */
const INTRANET_NAME =
  /^[^.]*$|\.(internal|intranet|intra|local|localdomain|lan|home|corp|private|svc|consul|test|alt|onion|arpa)$/;

export interface Endpoint {
  /** A name or an address, as `canonicalHost` gives it. */
  host: string;
  port: number;
}

export interface AddressPolicy {
  /** Private endpoints and ranges that may be reached all the same. */
  allowPrivate: readonly (Endpoint | AddressRange)[];
  /** Hands the operator's proxy the names that do not resolve here. The proxy must then refuse private addresses. */
  allowUnresolved?: boolean | undefined;
  /** The server's own ports, which no setting opens, and this machine's addresses, which count as private. @internal */
  own?: { ports: readonly number[]; addresses: readonly string[] };
}

export type Resolver = (host: string) => Promise<string[]>;

/** Returns the host in lower case, without brackets or a final dot, and with an IP address in its standard form. */
export function canonicalHost(host: string): string {
  const bare = host.replace(/^\[(.*)\]$/, '$1').replace(/\.$/, '');
  if (bare.includes(':')) return ipaddr.isValid(bare) ? ipaddr.process(bare).toString() : bare.toLowerCase();
  // The URL parser reads decimal, hex and octal addresses, and international names, as a browser does.
  return URL.canParse(`http://${bare}`) ? new URL(`http://${bare}`).hostname : bare.toLowerCase();
}

export function endpointOf({ hostname, port, protocol }: Pick<URL, 'hostname' | 'port' | 'protocol'>): Endpoint {
  return { host: canonicalHost(hostname), port: Number(port) || (DEFAULT_PORTS[protocol] ?? 0) };
}

export function parseEndpoint(text: string): Endpoint {
  const [, host, port] = /^(\[[^\]]+\]|[^\s:/]+):(\d{1,5})$/.exec(text.trim()) ?? [];
  if (!host || Number(port) < 1 || Number(port) > 65_535) {
    throw new AgentComputerError('invalid_setting', `"${text}" is not HOST:PORT. Write it as in 127.0.0.1:8080.`);
  }
  return { host: canonicalHost(host), port: Number(port) };
}

/** Reads an entry of `--allow-private`: `HOST:PORT`, or a range with or without a port. */
export function parseAllowedAddress(text: string): Endpoint | AddressRange {
  if (!text.includes('/')) return parseEndpoint(text);
  const [, range = '', port] = /^([^/]+\/\d+)(?::(\d{1,5}))?$/.exec(text.trim()) ?? [];
  if (!isRange(range) || Number(port) < 1 || Number(port) > 65_535) {
    const message = `"${text}" is not HOST:PORT or a range. Write it as in 127.0.0.1:8080, 10.0.0.0/8 or 10.0.0.0/8:443.`;
    throw new AgentComputerError('invalid_setting', message);
  }
  return { range, port: port ? Number(port) : undefined };
}

/** Only ordinary unicast is public. Ranges that wrap an IPv4 address (NAT64, 6to4, Teredo) are not. */
export function isPublicAddress(address: string): boolean {
  const host = canonicalHost(address);
  if (!ipaddr.isValid(host)) return false;
  const parsed = ipaddr.process(host);
  if (parsed.kind() === 'ipv6' && !parsed.match(ipaddr.parseCIDR('2000::/3'))) return false;
  return parsed.range() === 'unicast';
}

/** Returns why `address`, which the endpoint's host resolved to, may not be dialled, or undefined if it may. */
export function findRefusal(endpoint: Endpoint, address: string, policy: AddressPolicy): string | undefined {
  const host = canonicalHost(endpoint.host);
  const resolved = canonicalHost(address);
  const isPublic = isPublicAddress(resolved);
  const name = `${host.includes(':') ? `[${host}]` : host}:${endpoint.port}`;
  // A connection to one of the machine's own addresses never meets the firewall in front of it.
  const isOwn = policy.own?.addresses.some((own) => canonicalHost(own) === resolved) ?? false;
  if ((isOwn || !isPublic) && policy.own?.ports.includes(endpoint.port)) {
    return `${name} is this server's own port, which no setting opens.`;
  }
  const isAllowed = policy.allowPrivate.some(
    (allowed) =>
      (allowed.port ?? endpoint.port) === endpoint.port &&
      ('range' in allowed ? opensAddress(allowed.range, resolved, isOwn) : [host, resolved].includes(allowed.host)),
  );
  if ((isPublic && !isOwn) || isAllowed) return undefined;
  if (host !== resolved && !isOwn && isInRange(resolved, FAKE_IP_RANGE)) {
    const cause = `${name} is a private address, of the kind that a fake-IP VPN gives every name`;
    return `${cause}. The operator can allow them with --allow-private ${FAKE_IP_RANGE}.`;
  }
  const kind = isPublic ? "one of this server's own addresses" : 'a private address';
  return `${name} is ${kind}. The operator can allow it with --allow-private ${name}.`;
}

const systemResolver: Resolver = async (host) => (await lookup(host, { all: true })).map(({ address }) => address);

/**
 * Resolves a name once and returns the addresses that passed. Dial those and never the name, so that a second lookup
 * cannot give another answer.
 */
export async function resolveAllowed(
  endpoint: Endpoint,
  policy: AddressPolicy,
  resolve: Resolver = systemResolver,
): Promise<string[]> {
  const host = canonicalHost(endpoint.host);
  const addresses = await resolveAddresses(host, resolve);
  const current = withMachineAddresses(policy);
  const refusals = addresses.map((address) => findRefusal(endpoint, address, current));
  const allowed = addresses.filter((_, index) => refusals[index] === undefined);
  if (allowed.length > 0) return allowed;
  throw new AgentComputerError('egress_denied', refusals[0] ?? `${host} has no address.`, {
    detail: { host, port: endpoint.port },
  });
}

/**
 * Throws `egress_denied` unless a name may be handed to the operator's proxy. The proxy picks the address, so every one
 * must pass. A name that does not resolve here may be an intranet's, whatever it looks like, so it needs a setting.
 */
export async function requireAllowedByName(
  endpoint: Endpoint,
  policy: AddressPolicy,
  resolve: Resolver = systemResolver,
): Promise<void> {
  const { port } = endpoint;
  const host = canonicalHost(endpoint.host);
  const addresses = (await resolveAddresses(host, resolve).catch(ignoreError('resolving a name for a proxy'))) ?? [];
  const current = withMachineAddresses(policy);
  const refusal =
    addresses.length > 0
      ? addresses.map((address) => findRefusal(endpoint, address, current)).find(Boolean)
      : findUnresolvedRefusal({ host, port }, current);
  if (!refusal) return;
  const detail = { host, port, ...(addresses.length === 0 && { isUnresolved: true }) };
  throw new AgentComputerError('egress_denied', refusal, { detail });
}

function findUnresolvedRefusal(endpoint: Endpoint, policy: AddressPolicy): string | undefined {
  // What is no address at all counts as a private one, which the operator may have allowed by its name.
  const asPrivate = findRefusal(endpoint, endpoint.host, policy);
  if (!asPrivate || INTRANET_NAME.test(endpoint.host)) return asPrivate;
  if (policy.allowUnresolved) return undefined;
  return (
    `${endpoint.host} does not resolve on this server, so it could be a private address behind the proxy. Check its ` +
    'spelling. If only the proxy resolves outside names, the operator can pass them on with --allow-unresolved.'
  );
}

/** The addresses are read at each dial, because a machine gains new ones while it runs. */
function withMachineAddresses({ own, ...policy }: AddressPolicy): AddressPolicy {
  const assigned = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  return { ...policy, own: { ports: own?.ports ?? [], addresses: [...(own?.addresses ?? []), ...assigned] } };
}

async function resolveAddresses(host: string, resolve: Resolver): Promise<string[]> {
  if (ipaddr.isValid(host)) return [host];
  // RFC 6761: these names are loopback, and are never sent to a resolver.
  if (host === 'localhost' || host.endsWith('.localhost')) return ['127.0.0.1', '::1'];
  return resolve(host);
}
