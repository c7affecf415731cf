import { z } from 'zod';

export function pageQuery(cursor: RegExp) {
  return z.object({
    cursor: z.string().regex(cursor, 'must be the `next` of an earlier page').optional(),
    limit: z.coerce.number().int().min(1).max(200).default(50),
  });
}

export const ID_CURSOR = /^[\w-]{1,64}$/;
export const NUMBER_CURSOR = /^\d{1,15}$/;

export const Next = z.string().optional().describe('The `cursor` of the next page, if there is one');

/** Asks for one row more than the page holds, to learn whether another follows. */
export async function paged<Row extends { id: string }>(
  { limit, cursor }: { limit: number; cursor?: string },
  read: (limit: number, cursor?: string) => Promise<Row[]>,
): Promise<{ rows: Row[]; next: string | undefined }> {
  const found = await read(limit + 1, cursor);
  const rows = found.slice(0, limit);
  return { rows, next: found.length > limit ? rows.at(-1)?.id : undefined };
}
