import type { Logger } from '../../base/logger.ts';
import { trusting } from '../../guard/authorities.ts';
import { createMailer, type SendMail } from '../../sessions/notices/mailer.ts';
import { invalidSetting } from './setting.ts';
import { readVariable, type Settings } from './settings.ts';

const VARIABLE = 'AGENT_COMPUTER_SMTP_URL';

/** Returns undefined if the operator has named no mail server. */
export function openMail({ env, mailFrom }: Settings, authorities: string[], logger: Logger): SendMail | undefined {
  const given = readVariable(env, VARIABLE);
  if (!given && !mailFrom) return undefined;
  if (!given || !mailFrom) throw invalidSetting(`E-mail needs both ${VARIABLE} and --mail-from.`);
  const url = URL.parse(given);
  if (!url?.hostname || !/^smtps?:$/.test(url.protocol) || url.search || url.hash || !isWellEncoded(given)) {
    const example = 'smtp://USER:PASSWORD@HOST:587 or smtps://USER:PASSWORD@HOST:465';
    throw invalidSetting(`${VARIABLE} must be ${example}, with any punctuation in the password percent-encoded.`);
  }
  const onError = (err: unknown): void => logger.warn({ err }, 'could not send an e-mail');
  return createMailer({ url, from: mailFrom, tls: trusting(authorities) }, onError);
}

function isWellEncoded(text: string): boolean {
  try {
    return Boolean(decodeURIComponent(text));
  } catch {
    return false;
  }
}
