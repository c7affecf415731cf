import { z } from 'zod';
import { ClientCertificates } from './client-certificate.ts';
import { Domain } from './fields.ts';

export const Tier = z.enum(['browser', 'desktop']);
export type Tier = z.infer<typeof Tier>;

/** `jail` is its own namespaces; `vm` its own kernel; `process` is only its own process and profile; `remote` runs elsewhere. */
export const Isolation = z.enum(['jail', 'vm', 'process', 'remote']);
export type Isolation = z.infer<typeof Isolation>;

export const SecretName = z.string().regex(/^[A-Za-z_]\w{0,63}$/, 'must be a name such as SHOP_PASSWORD');

export const Secret = z
  .strictObject({
    value: z.string().min(1).max(8192).optional(),
    totp: z.string().min(1).max(1024).optional().describe('A base32 seed or an otpauth:// URI'),
    domains: z
      .array(
        z.union([z.literal('*'), Domain], 'must be a host name such as example.com, with no scheme or port, or "*"'),
      )
      .min(1, 'must name a domain, or be left out')
      .max(50)
      .optional()
      .describe('Where it may be typed. By default the site of startUrl or of the playbook; ["*"] is anywhere'),
  })
  .refine((secret) => (secret.value === undefined) !== (secret.totp === undefined), 'give one of value and totp');

export const Secrets = z
  .record(SecretName, Secret)
  .refine((secrets) => Object.keys(secrets).length <= 100, 'holds more than 100 secrets');
export type Secrets = z.infer<typeof Secrets>;

/** What a hirer may choose about the computer. */
export const ComputerSettings = z.object({
  allowDomains: z.array(Domain).max(500).optional(),
  denyDomains: z.array(Domain).max(500).optional(),
  proxy: z
    .url({ protocol: /^(https?|socks5)$/ })
    .max(2048)
    .optional()
    .describe('An upstream proxy'),
  windowed: z
    .boolean()
    .optional()
    .describe('A full Chromium on a virtual display, for sites that refuse a headless one'),
  clientCertificates: ClientCertificates.optional(),
  viewport: z
    .strictObject({
      width: z.int().min(320).max(3840),
      height: z.int().min(240).max(2160),
      scale: z.number().min(1).max(3).optional(),
    })
    .optional(),
  device: z.enum(['phone', 'tablet']).optional().describe("A touch screen of that size, and Android's user agent"),
  userAgent: z
    .string()
    .max(512)
    .regex(/^[ -~]+$/, 'must be one line of plain ASCII')
    .optional(),
  geolocation: z
    .strictObject({
      latitude: z.number().min(-90).max(90),
      longitude: z.number().min(-180).max(180),
      accuracy: z.number().min(0).max(1_000_000).optional().describe('In metres'),
    })
    .optional()
    .describe('Given to any site that asks'),
  permissions: z
    .array(z.enum(['clipboard-read', 'notifications', 'persistent-storage']))
    .max(10)
    .optional()
    .describe('Granted to every site'),
  locale: z.string().max(35).refine(isLocale, 'must be a language tag such as en-GB').optional(),
  timeZone: z.string().max(64).refine(isTimeZone, 'must be a time zone such as Europe/Paris').optional(),
});
export type ComputerSettings = z.infer<typeof ComputerSettings>;

function isLocale(tag: string): boolean {
  try {
    return Intl.getCanonicalLocales(tag).length === 1;
  } catch {
    return false;
  }
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}
