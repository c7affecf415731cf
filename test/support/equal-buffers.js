import { expect } from 'vitest';

// Vitest walks a buffer byte by byte, which takes seconds for each megabyte.
expect.addEqualityTesters([
  (one, other) => (Buffer.isBuffer(one) && Buffer.isBuffer(other) ? one.equals(other) : undefined),
]);
