import type { VNode } from 'preact';
import { MAX_CERTIFICATE_FILE_BYTES, toCertificateFields } from '../../base/certificate-files.ts';
import type { HireInput } from '../../sdk/index.ts';
import { Check, Input, type ReadField } from '../ui/forms.tsx';
import { withScheme } from './request.ts';

export function IdentityFields({ isDesktop }: { isDesktop: boolean }): VNode {
  return (
    <>
      {!isDesktop && (
        <Check
          name="sign-requests"
          label="Sign its requests"
          hint="Sites that check Web Bot Auth can then tell which agent came."
        />
      )}
      <details>
        <summary>Bring a client certificate</summary>
        <div class="stack">
          <Input
            label="Certificate and key"
            hint="One .p12 or .pfx file, or PEM files. They are used for this session, and not stored."
            name="certificate"
            type="file"
            multiple
          />
          <div class="halves">
            <Input label="Its passphrase" name="certificate-passphrase" type="password" autocomplete="new-password" />
            <Input label="Shown only to" name="certificate-origins" placeholder="https://portal.example.com" />
          </div>
        </div>
      </details>
    </>
  );
}

export async function readIdentity(read: ReadField, form: HTMLFormElement): Promise<HireInput> {
  const data = new FormData(form);
  const signRequests = read('sign-requests') ? true : undefined;
  const files = data.getAll('certificate').filter((file): file is File => file instanceof File && file.name !== '');
  if (files.length === 0) return { signRequests };
  const large = files.find(({ size }) => size > MAX_CERTIFICATE_FILE_BYTES);
  if (large) throw new Error(`${large.name} is too large to be a certificate.`);
  const sites = read('certificate-origins')?.split(/[\s,]+/) ?? [];
  const origins = sites.flatMap((site) => withScheme(site) || []);
  if (origins.length === 0) throw new Error('Name the site that may see the certificate, under "Shown only to".');
  const contents = await Promise.all(files.map(async (file) => new Uint8Array(await file.arrayBuffer())));
  const passphrase = String(data.get('certificate-passphrase') ?? '') || undefined;
  return { signRequests, clientCertificates: [{ origins, ...toCertificateFields(contents), passphrase }] };
}
