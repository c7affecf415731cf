/** Goes by the first bytes, because a download's name often has no extension, or the wrong one. */
export function kindOf(name: string, bytes: Uint8Array): 'pdf' | 'zip' | 'compound' | 'other' {
  const head = Buffer.from(bytes.subarray(0, 1024)).toString('latin1');
  if (head.startsWith('PK\x03\x04')) return 'zip';
  if (head.startsWith('\xd0\xcf\x11\xe0')) return 'compound';
  // Some servers print a warning before the PDF, which viewers skip.
  return /^\s*%PDF-\d/.test(head) || (/\.pdf$/i.test(name) && head.includes('%PDF-')) ? 'pdf' : 'other';
}
