import { toAtomic } from '../base/amounts.ts';
import { ApiError } from './errors.ts';

/** Reads dollars as millionths. `name` is the option that the error blames. */
export function parseMicros(name: string, dollars: string | number): bigint {
  if (/^\d{1,9}(\.\d{1,6})?$/.test(String(dollars))) return toAtomic(String(dollars));
  throw new ApiError({
    code: 'invalid_request',
    message: `${name}: must be dollars, such as "0.50".`,
    detail: { field: name },
  });
}
