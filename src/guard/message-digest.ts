import { createHash } from 'node:crypto';
import { comparable } from '../base/text.ts';

/** Stands for a page's error in the log, which watchers can read. Its figures do not count. */
export function digestMessage(text: string): string {
  return `~${createHash('sha256').update(comparable(text).replace(/\d+/g, '0')).digest('hex').slice(0, 5)}`;
}
