import fc from 'fast-check';

/** `FUZZ_SEED=7 FUZZ_TIMES=100` tries other inputs, and a hundred times as many. */
export function runs(count) {
  return { seed: Number(process.env.FUZZ_SEED ?? 11), numRuns: count * Number(process.env.FUZZ_TIMES ?? 1) };
}

export const bytes = (maxLength) => fc.uint8Array({ maxLength, size: 'max' }).map((array) => Buffer.from(array));

/** Valid input with up to four splices, of random bytes or of the format's own tokens. One in five is plain noise. */
export function damaged(valid, tokens = ['']) {
  const insert = fc.oneof(bytes(4), fc.constantFrom(...tokens).map(Buffer.from));
  const splice = fc.record({ at: fc.nat(), cut: fc.oneof(fc.constant(undefined), fc.nat(8)), insert });
  const spliced = fc.tuple(valid, fc.array(splice, { maxLength: 4 })).map(([whole, splices]) =>
    splices.reduce((input, { at, insert, cut = insert.length }) => {
      const start = at % (input.length + 1);
      return Buffer.concat([input.subarray(0, start), insert, input.subarray(start + cut)]);
    }, Buffer.from(whole)),
  );
  return fc.oneof({ arbitrary: spliced, weight: 4 }, { arbitrary: bytes(200), weight: 1 });
}

export const chunkSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

export function chunksOf(input, sizes) {
  const chunks = [];
  for (let at = 0; at < input.length; at += chunks.at(-1).length) {
    chunks.push(input.subarray(at, at + sizes[chunks.length % sizes.length]));
  }
  return chunks;
}

/** `{ value }` or `{ error }`, so that two outcomes can be compared. */
export async function outcomeOf(work) {
  try {
    return { value: await work() };
  } catch (error) {
    return { error };
  }
}

/** A JSON value with one part, at any depth, replaced or removed. */
export function altered(original) {
  const pathsIn = (value) =>
    Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([key, child]) => [
      [key],
      ...pathsIn(child).map((path) => [key, ...path]),
    ]);
  const awkward = fc.constantFrom(undefined, null, '', '\ud800', [], {}, [null], { toString: 1 }, -1, 0.5, Infinity);
  const change = fc.oneof(
    fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 })).map((value) => () => value),
    fc.constantFrom(String, (old) => [old]),
  );
  return fc.tuple(fc.constantFrom(...pathsIn(original)), change).map(([path, replace]) => {
    const copy = structuredClone(original);
    const [parent, key] = [path.slice(0, -1).reduce((value, step) => value[step], copy), path.at(-1)];
    parent[key] = replace(parent[key]);
    if (parent[key] === undefined) Array.isArray(parent) ? parent.splice(Number(key), 1) : delete parent[key];
    return copy;
  });
}
