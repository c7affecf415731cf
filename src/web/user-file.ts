/** Windows tools save text with a byte order mark, and some as UTF-16. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = { 255: 'utf-16le', 254: 'utf-16be' }[bytes[0] ?? 0] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}

export async function readTextFile(file: File, maxMb: number): Promise<string> {
  if (file.size > maxMb * 1024 ** 2) throw new Error(`${file.name} is over ${maxMb} MB, which is the limit.`);
  return decodeText(new Uint8Array(await file.arrayBuffer()));
}
