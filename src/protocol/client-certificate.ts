import { z } from 'zod';

const Text = z.string().min(1).max(100_000);

function isHttpsOrigin(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.protocol === 'https:' && url.href === `${url.origin}/` && !url.hostname.includes('*');
}

export const ClientCertificate = z
  .strictObject({
    origins: z
      .array(z.string().max(300).refine(isHttpsOrigin, 'must be an origin such as https://portal.example.com:8443'))
      .min(1)
      .max(50)
      .describe('It is shown to exactly these'),
    cert: Text.optional().describe('PEM, with any intermediate certificates'),
    key: Text.optional().describe('PEM. Leave it out if `cert` holds the key too'),
    pfx: Text.optional().describe('A PKCS#12 file (.p12 or .pfx) in base64, in place of `cert` and `key`'),
    passphrase: z.string().max(1024).optional(),
  })
  .refine(({ cert, key, pfx }) => (pfx ? !cert && !key : cert), 'give either cert and key, or pfx');
export type ClientCertificate = z.infer<typeof ClientCertificate>;

export const ClientCertificates = z
  .array(ClientCertificate)
  .max(10)
  .refine((certificates) => {
    const origins = certificates.flatMap((each) => [...new Set(each.origins.map(normalOrigin))]);
    return new Set(origins).size === origins.length;
  }, 'two certificates name the same origin');

function normalOrigin(text: string): string {
  return URL.canParse(text) ? new URL(text).origin : text;
}
