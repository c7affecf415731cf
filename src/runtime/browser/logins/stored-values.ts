export type StoredValues = ReturnType<typeof createStoredValues>;

/**
 * Writes what IndexedDB can hold as JSON, and reads it back, in the notation of Playwright's storage state. It runs in a
 * page, and travels as its source text.
 */
export function createStoredValues() {
  const MAX_DEPTH = 200;
  const CONSTANTS: Record<string, unknown> = {
    undefined,
    null: null,
    NaN: Number.NaN,
    Infinity: Number.POSITIVE_INFINITY,
    '-Infinity': Number.NEGATIVE_INFINITY,
    '-0': -0,
  };
  // biome-ignore format: the table is easier to read in two rows
  const ARRAYS: Record<string, new (buffer: ArrayBuffer) => ArrayBufferView> = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
    ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
  };

  const toBase64 = (bytes: Uint8Array): string => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  const fromBase64 = (text: string): ArrayBuffer => Uint8Array.from(atob(text), (each) => each.charCodeAt(0)).buffer;

  /** Whether JSON keeps the value as it is. An object that occurs twice would come back as two. */
  function isPlain(value: unknown, seen = new Set<unknown>()): boolean {
    if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
    if (typeof value !== 'object' || value === null) return value === null || /^(string|boolean)$/.test(typeof value);
    if (seen.has(value) || !(Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype)) return false;
    seen.add(value);
    return (Array.isArray(value) ? [...value] : Object.values(value)).every((each) => isPlain(each, seen));
  }

  /** Throws for what has no notation, such as a file or a `CryptoKey`. */
  function encode(value: unknown, seen = new Map<unknown, number>(), depth = 0): unknown {
    const constant = Object.keys(CONSTANTS).find((name) => Object.is(CONSTANTS[name], value));
    if (constant) return { v: constant };
    if (typeof value === 'bigint') return { bi: String(value) };
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof Date) return { d: value.toJSON() };
    if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
    if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack } };
    if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
    const kind = Object.keys(ARRAYS).find((name) => value.constructor === ARRAYS[name]);
    if (kind && ArrayBuffer.isView(value))
      return { ta: { k: kind, b: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) } };
    if (seen.has(value)) return { ref: seen.get(value) };
    if (depth > MAX_DEPTH) throw new Error('The value is nested too deeply.');
    seen.set(value, seen.size + 1);
    const inner = (each: unknown): unknown => encode(each, seen, depth + 1);
    if (Array.isArray(value)) return ['a', ...Array.from(value, inner)];
    if (value instanceof Set) return ['s', ...Array.from(value, inner)];
    if (value instanceof Map) return ['m', ...[...value].flatMap((pair) => pair.map(inner))];
    if (Object.getPrototypeOf(value) !== Object.prototype) throw new Error('The value has no notation.');
    return ['o', ...Object.entries(value).flatMap(([key, each]) => [key, inner(each)])];
  }

  /** Earlier versions of Playwright write a collection as `{a, id}`, `{o, id}` and so on, and number them likewise. */
  function asTagged(given: object): unknown[] | undefined {
    if (Array.isArray(given)) return given;
    if ('a' in given) return ['a', ...(given.a as unknown[])];
    if ('s' in given) return ['s', ...(given.s as unknown[])];
    const tag = ['o', 'm'].find((each) => each in given);
    const pairs: { k: unknown; v: unknown }[] | undefined = tag && Reflect.get(given, tag);
    return pairs && [tag, ...pairs.flatMap(({ k, v }) => [k, v])];
  }

  function decodeCollection([tag, ...items]: unknown[], made: unknown[]): unknown {
    const whole = tag === 'a' ? [] : tag === 's' ? new Set() : tag === 'm' ? new Map() : {};
    made.push(whole);
    const next = (): unknown => decode(items.pop(), made);
    for (items.reverse(); items.length > 0; ) {
      if (Array.isArray(whole)) whole.push(next());
      else if (whole instanceof Set) whole.add(next());
      else if (whole instanceof Map) whole.set(next(), next());
      else
        Object.defineProperty(whole, String(items.pop()), {
          value: next(),
          enumerable: true,
          writable: true,
          configurable: true,
        });
    }
    return whole;
  }

  function decode(given: unknown, made: unknown[] = []): unknown {
    if (typeof given !== 'object' || given === null) return given;
    const tagged = asTagged(given);
    if (tagged) return decodeCollection(tagged, made);
    const { ref, v, d, bi } = given as Record<string, string | undefined>;
    const { r, e, ab, ta } = given as Record<
      string,
      Record<'p' | 'f' | 'n' | 'm' | 's' | 'b' | 'k', string> | undefined
    >;
    if (ref !== undefined) return made[Number(ref) - 1];
    if (v !== undefined) return CONSTANTS[v];
    if (d !== undefined) return new Date(d ?? Number.NaN);
    if (bi !== undefined) return BigInt(bi);
    if (r) return new RegExp(r.p, r.f);
    if (e) return Object.assign(new Error(e.m), { name: e.n, stack: e.s });
    if (ab) return fromBase64(ab.b);
    const Kind = ta && ARRAYS[ta.k];
    if (ta && Kind) return new Kind(fromBase64(ta.b));
    throw new Error('The value is in a notation that is not known.');
  }

  return { isPlain, encode, decode };
}
