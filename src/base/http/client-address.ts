import ipaddr from 'ipaddr.js';

/** Believes only the operator's own proxies. They append to X-Forwarded-For, so the client wrote whatever is further left. */
export function clientAddress(peer: string, forwardedFor: string | undefined, proxies: number): string {
  const hops = [...(forwardedFor?.split(',') ?? []), peer].map((hop) => hop.trim());
  const claimed = hops[Math.max(0, hops.length - 1 - proxies)] ?? peer;
  if (!ipaddr.isValid(claimed)) return peer;
  const address = ipaddr.process(claimed);
  // One subscriber has a whole /64.
  return address.kind() === 'ipv4' ? address.toString() : address.toNormalizedString().split(':', 4).join(':');
}
