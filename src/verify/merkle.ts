// These are the Merkle trees of RFC 6962, with hashes in hex.

const LEAF = 0;
const NODE = 1;

export async function sha256Hex(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

function leafHash(leaf: string): Promise<string> {
  return sha256Hex(new TextEncoder().encode(String.fromCharCode(LEAF) + leaf));
}

function nodeHash(left: string, right: string): Promise<string> {
  const bytes = (left + right).match(/../g)?.map((pair) => Number.parseInt(pair, 16)) ?? [];
  return sha256Hex(Uint8Array.of(NODE, ...bytes));
}

/** A tree that grows by appending. It keeps only the roots of its complete subtrees, largest first. */
export class MerkleTree {
  readonly #peaks: string[] = [];
  #size = 0;

  get size(): number {
    return this.#size;
  }

  async append(leaves: readonly string[]): Promise<this> {
    for (const leaf of leaves) {
      let hash = await leafHash(leaf);
      for (let pairs = this.#size++; pairs % 2 === 1; pairs >>= 1) hash = await nodeHash(this.#peaks.pop() ?? '', hash);
      this.#peaks.push(hash);
    }
    return this;
  }

  async root(): Promise<string> {
    const [smallest, ...larger] = [...this.#peaks].reverse();
    let hash = smallest ?? (await sha256Hex(new Uint8Array()));
    for (const peak of larger) hash = await nodeHash(peak, hash);
    return hash;
  }
}

export async function merkleRoot(leaves: readonly string[]): Promise<string> {
  return (await new MerkleTree().append(leaves)).root();
}

/** The largest power of two below `size`. */
const splitOf = (size: number): number => 2 ** (31 - Math.clz32(size - 1));

/** Returns the sibling hashes from a leaf up to the root, nearest first. It reads each leaf once, and keeps none. */
export async function auditPath(
  leaves: Iterable<string> | AsyncIterable<string>,
  index: number,
  size: number,
): Promise<string[]> {
  const siblings: { from: number; to: number; tree: MerkleTree }[] = [];
  for (let [from, to] = [0, size]; to - from > 1; ) {
    const split = from + splitOf(to - from);
    const isLeft = index < split;
    siblings.unshift({ from: isLeft ? split : from, to: isLeft ? to : split, tree: new MerkleTree() });
    [from, to] = isLeft ? [from, split] : [split, to];
  }
  let at = 0;
  for await (const leaf of leaves) {
    await siblings.find(({ from, to }) => at >= from && at < to)?.tree.append([leaf]);
    at++;
  }
  return Promise.all(siblings.map(({ tree }) => tree.root()));
}

/** Returns the root that a path leads to, or undefined if the path does not fit a tree of that size. */
export async function rootByPath(
  leaf: string,
  index: number,
  size: number,
  path: string[],
): Promise<string | undefined> {
  if (!(index >= 0 && index < size)) return undefined;
  if (size === 1) return path.length === 0 ? leafHash(leaf) : undefined;
  const sibling = path.at(-1);
  if (typeof sibling !== 'string' || !/^[0-9a-f]{64}$/.test(sibling)) return undefined;
  const split = splitOf(size);
  const isLeft = index < split;
  const own = await rootByPath(leaf, isLeft ? index : index - split, isLeft ? split : size - split, path.slice(0, -1));
  return own && (isLeft ? nodeHash(own, sibling) : nodeHash(sibling, own));
}
