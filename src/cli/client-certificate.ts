import { readFile, stat } from 'node:fs/promises';
import { MAX_CERTIFICATE_FILE_BYTES, toCertificateFields } from '../base/certificate-files.ts';
import { AgentComputerError } from '../base/errors.ts';
import type { ClientCertificate } from '../protocol/client-certificate.ts';
import type { Invocation } from './invocation.ts';
import { readUserText, unreadableFile } from './user-file.ts';

/** Reads the certificate that the flags name. With no origin of its own, it is for that of `startUrl`. */
export async function readClientCertificates(
  { options, lists }: Pick<Invocation, 'options' | 'lists'>,
  startUrl?: string,
): Promise<ClientCertificate[] | undefined> {
  const { clientCert: paths, clientCertOrigin } = lists;
  const { clientCertPassphraseFile: passphraseFile } = options;
  if (!paths && !clientCertOrigin && !passphraseFile) return undefined;
  const origins = clientCertOrigin ?? (startUrl && URL.canParse(startUrl) ? [new URL(startUrl).origin] : undefined);
  if (!paths || !origins) {
    const message = 'A client certificate needs --client-cert FILE and --client-cert-origin https://HOST.';
    throw new AgentComputerError('invalid_request', message);
  }
  const passphrase = passphraseFile && (await readUserText(passphraseFile)).replace(/\r?\n$/, '');
  return [{ origins, ...toCertificateFields(await Promise.all(paths.map(readBytes))), passphrase }];
}

async function readBytes(path: string): Promise<Uint8Array> {
  try {
    const { size } = await stat(path);
    if (size === 0) throw new Error('it is empty');
    if (size > MAX_CERTIFICATE_FILE_BYTES) throw new Error('it is too large to be a certificate');
    return await readFile(path);
  } catch (error) {
    throw unreadableFile(path, error as NodeJS.ErrnoException);
  }
}
