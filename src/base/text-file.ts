import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

/**
 * Decodes a user's file: UTF-8, or the UTF-16 with a byte order mark that PowerShell writes. Throws on any other bytes.
 * The library's `legacyHookDecode` cannot refuse: it turns them into U+FFFD, which a valid receipt may also hold.
 */
export function decodeTextFile(bytes: Uint8Array): string {
  const decoder = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true });
  try {
    return decoder.decode(bytes);
  } catch (cause) {
    throw new Error('it is not UTF-8 text; save it as UTF-8', { cause });
  }
}
