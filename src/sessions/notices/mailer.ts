import type { SecureContextOptions } from 'node:tls';

export interface Mail {
  to: string;
  subject: string;
  text: string;
}

/** Resolves with what went wrong, or with a null `problem`. A final problem is one that another try would not cure. */
export type SendMail = (mail: Mail) => Promise<Sent>;

export interface Sent {
  problem: string | null;
  isFinal?: boolean;
}

export interface MailSettings {
  url: URL;
  from: string;
  tls: SecureContextOptions;
}

const TIMEOUT_MS = 15_000;

/** Each message has a connection of its own, so there is nothing to close. */
export function createMailer({ url, from, tls }: MailSettings, onError: (error: unknown) => void): SendMail {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const secure = url.protocol === 'smtps:';
  const isLocal = /^(localhost|127(\.\d+){3}|::1)$/.test(host);
  const auth = { user: decodeURIComponent(url.username), pass: decodeURIComponent(url.password) };
  const options = {
    host,
    port: Number(url.port) || (secure ? 465 : 587),
    secure,
    // Messages hold control links, so only those that stay on this machine go in the clear.
    ...(isLocal ? { ignoreTLS: true } : { requireTLS: true }),
    ...(auth.user && { auth }),
    tls,
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
  };
  return async ({ to, subject, text }) => {
    const { createTransport } = await import('nodemailer');
    const headers = { 'Auto-Submitted': 'auto-generated' };
    const sender = { name: 'Agent Computer', address: from };
    try {
      await createTransport(options).sendMail({ from: sender, to: { name: '', address: to }, subject, text, headers });
      return { problem: null };
    } catch (error) {
      onError(error);
      // The error's own text may name the operator's mail server and its user.
      const { responseCode, command } = error as { responseCode?: number; command?: string };
      if (!responseCode) return { problem: "The operator's mail server could not be reached." };
      const isFinal = responseCode >= 500 && (command === 'RCPT TO' || command === 'DATA');
      return { problem: `The operator's mail server answered ${responseCode}.`, isFinal };
    }
  };
}
