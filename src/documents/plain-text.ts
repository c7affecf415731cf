import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Extracted } from './extracted.ts';
import { hasNoText, requireFewChars } from './limits.ts';

const BINARY_SAMPLE_CHARS = 4096;
/** Text has few control characters but white space, and about a tenth of compressed bytes are such characters. */
const MAX_CONTROL_SHARE = 0.04;

/** A CSV file keeps its own separators and quotes. They hold its columns exactly, and no dialect has to be guessed. */
export function readPlainText(bytes: Uint8Array): Extracted {
  const isUnicode = getBOMEncoding(bytes) !== null || isUtf8(bytes);
  const text = legacyHookDecode(bytes, isUnicode ? 'utf-8' : 'windows-1252');
  if (text.includes('\0') || (!isUnicode && looksBinary(text.slice(0, BINARY_SAMPLE_CHARS)))) {
    throw hasNoText('it is not text, PDF, XLSX or DOCX');
  }
  requireFewChars(text.length);
  return { format: 'text', text, ...(!isUnicode && { note: 'It is not UTF-8, so it was read as Windows-1252.' }) };
}

function looksBinary(sample: string): boolean {
  return (sample.match(/[^\P{Cc}\s]/gu)?.length ?? 0) > sample.length * MAX_CONTROL_SHARE;
}
