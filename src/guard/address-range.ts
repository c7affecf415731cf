import ipaddr from 'ipaddr.js';

/** A block of addresses, and the one port on them if not all are meant. */
export interface AddressRange {
  /** In CIDR notation, as in `10.0.0.0/8`. */
  range: string;
  port?: number | undefined;
}

/** This machine, clouds' metadata services, and the blocks that wrap an IPv4 address, which may be one of those. */
// biome-ignore format: the table has one row for each group
const SENSITIVE = [
  '127.0.0.0/8', '0.0.0.0/8', '::1/128', '::/128',
  '169.254.0.0/16', 'fe80::/10', 'fd00:ec2::/32', '100.100.100.200/32',
  '64:ff9b::/96', '2002::/16', '2001::/32',
];

/** Short forms are refused, because the parser would read `10/8` as `0.0.0.10/8`. */
export function isRange(text: string): boolean {
  const isWhole = text.includes(':') || ipaddr.IPv4.isValidFourPartDecimal(text.replace(/\/.*/s, ''));
  return isWhole && ipaddr.isValidCIDR(text);
}

export function isInRange(address: string, range: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const [parsed, [first, bits]] = [ipaddr.process(address), ipaddr.parseCIDR(range)];
  return parsed.kind() === first.kind() && parsed.match(first, bits);
}

/** A range opens a sensitive block only if it lies within that block, so that a wide one never does so by accident. */
export function opensAddress(range: string, address: string, isOwnAddress: boolean): boolean {
  const bitsOf = (cidr: string): number => ipaddr.parseCIDR(cidr)[1];
  const block = SENSITIVE.find((each) => isInRange(address, each));
  const ownBits = address.includes(':') ? 128 : 32;
  return isInRange(address, range) && bitsOf(range) >= (block ? bitsOf(block) : isOwnAddress ? ownBits : 0);
}
