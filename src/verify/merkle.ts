type Hash = Uint8Array<ArrayBuffer>;

const LEAF = 0;
const NODE = 1;

async function sha256(...parts: ArrayLike<number>[]): Promise<Hash> {
  const bytes = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    bytes.set(part, offset);
    offset += part.length;
  }
  return new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
}

/** The RFC 6962 root of these leaves, in hex. */
export async function merkleRoot(leaves: readonly string[]): Promise<string> {
  const encoder = new TextEncoder();
  let level = await Promise.all(leaves.map((leaf) => sha256([LEAF], encoder.encode(leaf))));
  while (level.length > 1) level = await parentsOf(level);
  return Array.from(level[0] ?? (await sha256()), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** Pairing from the left and carrying an odd one up builds the same tree as the RFC's split at a power of two. */
function parentsOf(level: Hash[]): Promise<Hash[]> {
  const lefts = level.filter((_, index) => index % 2 === 0);
  return Promise.all(
    lefts.map((left, index) => {
      const right = level[index * 2 + 1];
      return right ? sha256([NODE], left, right) : left;
    }),
  );
}
