/** Asks for one row more than the page holds, to learn whether another follows. */
export async function paged<Row extends { id: string }>(
  { limit, cursor }: { limit: number; cursor?: string },
  read: (limit: number, cursor?: string) => Promise<Row[]>,
): Promise<{ rows: Row[]; next: string | undefined }> {
  const found = await read(limit + 1, cursor);
  const rows = found.slice(0, limit);
  return { rows, next: found.length > limit ? rows.at(-1)?.id : undefined };
}
