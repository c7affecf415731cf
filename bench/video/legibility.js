import { execFileSync } from 'node:child_process';
import { sum } from '../table.js';
import { WORDS } from './pages.js';

/** Returns the share of the words that Tesseract finds in these pictures which it reads as one of the page's words. */
export function readShareOf(dataUrls) {
  const env = { PATH: process.env.PATH, OMP_THREAD_LIMIT: '1' };
  const words = dataUrls.flatMap((url) => {
    const input = Buffer.from(url.split(',')[1], 'base64');
    const text = execFileSync('tesseract', ['-', '-'], { input, env, encoding: 'utf8', stdio: 'pipe' });
    return text.split(/[\s.]+/).filter(Boolean);
  });
  return sum(words.map((word) => Number(WORDS.includes(word)))) / words.length;
}
