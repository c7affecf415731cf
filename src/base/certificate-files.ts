const decoder = new TextDecoder();

/** Sorts the files of a client certificate, as people get them, into the fields of a hire. Anything but PEM is PKCS#12. */
export function toCertificateFields(files: Uint8Array[]): { cert: string } | { pfx: string } {
  const binary = files.find((bytes) => !decoder.decode(bytes).includes('-----BEGIN '));
  if (binary) return { pfx: btoa(Array.from(binary, (byte) => String.fromCharCode(byte)).join('')) };
  return { cert: files.map((bytes) => decoder.decode(bytes)).join('\n') };
}

export const MAX_CERTIFICATE_FILE_BYTES = 64 * 1024;
