import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// A disk that promises only what POSIX does. A file's writes last once the file is synced, and a folder's new, renamed
// and removed names once the folder is. Of the rest, a power cut keeps any part, whatever the order was.

const HEAD_BYTES = 32;
const BLOCK_BYTES = 4096;

/** The calls that trace-writes.c recorded. `end` is the length of the trace after each. */
export function parseTrace(bytes) {
  const calls = [];
  for (let at = 0; at < bytes.length; ) {
    const [kind, number, pathLength, size] = [0, 8, 16, 24].map((field) => Number(bytes.readBigInt64LE(at + field)));
    const dataAt = at + HEAD_BYTES + pathLength;
    const path = bytes.toString('utf8', at + HEAD_BYTES, dataAt);
    at = dataAt + size;
    calls.push({ kind: String.fromCharCode(kind), number, path, data: bytes.subarray(dataAt, at), end: at });
  }
  return calls;
}

const newFile = () => ({ changes: [], synced: 0 });
const newFolder = () => ({ changes: [], synced: 0, names: new Map() });

function applyNames(names, change) {
  for (const [name, node] of change) {
    if (node) names.set(name, node);
    else names.delete(name);
  }
}

/** The root folder after these calls. Each file and folder has its changes, of which the first `synced` are safe. */
export function replay(calls) {
  const root = newFolder();
  const syncs = new Map();
  const partsOf = (path) => path.split('/').filter(Boolean);
  const find = (parts) => parts.reduce((folder, name) => folder?.names.get(name), root);

  function change(folder, ...names) {
    folder.changes.push(names);
    applyNames(folder.names, names);
  }

  for (const { kind, number, path, data } of calls) {
    const parts = partsOf(path);
    const [folder, name] = [find(parts.slice(0, -1)), parts.at(-1)];
    if ('CD'.includes(kind) && !find(parts)) change(folder, [name, newFile()]);
    const node = find(parts);
    if (kind === 'M') change(folder, [name, newFolder()]);
    if (kind === 'U') change(folder, [name, undefined]);
    if (kind === 'W') node.changes.push({ offset: number, data });
    if (kind === 'T') node.changes.push({ size: number });
    if (kind === 'D' && !contentOf(node, () => true).equals(data)) node.changes.push({ size: 0 }, { offset: 0, data });
    if (kind === 'B') syncs.set(number, { node, count: node.changes.length });
    if (kind === 'E') {
      const sync = syncs.get(number);
      sync.node.synced = Math.max(sync.node.synced, sync.count);
    }
    if (kind === 'R') {
      const to = partsOf(data.toString());
      const target = find(to.slice(0, -1));
      // Only within one folder is a rename all or nothing.
      if (target === folder) change(folder, [name, undefined], [to.at(-1), node]);
      else {
        change(folder, [name, undefined]);
        change(target, [to.at(-1), node]);
      }
    }
  }
  return root;
}

function contentOf({ changes, synced }, survives) {
  const bytes = Buffer.alloc(
    changes.reduce((most, { size, offset, data }) => Math.max(most, size ?? offset + data.length), 0),
  );
  let length = 0;
  for (const [index, { size, offset, data }] of changes.entries()) {
    if (size !== undefined) {
      if (index >= synced && !survives()) continue;
      bytes.fill(0, size);
      length = size;
      continue;
    }
    // A write is torn at the edges of blocks. A file may grow and yet miss a block, which then reads as zeros.
    for (let from = offset, end = offset + data.length; from < end; ) {
      const to = Math.min(end, (Math.floor(from / BLOCK_BYTES) + 1) * BLOCK_BYTES);
      const isKept = index < synced || survives();
      if (isKept) data.copy(bytes, from, from - offset, to - offset);
      if (isKept || survives()) length = Math.max(length, to);
      from = to;
    }
  }
  return bytes.subarray(0, length);
}

/** Writes out what is on the disk after a power cut. `survives` decides for each block and name that was not synced. */
export function writeImage({ changes, synced }, path, survives) {
  const names = new Map();
  for (const [index, change] of changes.entries()) if (index < synced || survives()) applyNames(names, change);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  for (const [name, node] of names) {
    if (node.names) writeImage(node, join(path, name), survives);
    else writeFileSync(join(path, name), contentOf(node, survives), { mode: 0o600 });
  }
}
