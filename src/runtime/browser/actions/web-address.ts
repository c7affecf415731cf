import { AgentComputerError } from '../../../base/errors.ts';
import { failure } from '../interruption.ts';

const HOST_AND_PORT = /^(?!(?:javascript|data|file|about|blob|mailto|tel|sms):)[^\s/:]+:\d+([/?#]|$)/i;
const LOCAL_HOST = /^(localhost|[\d.]+|\[[\da-f:]+\])([:/?#]|$)/i;

/** Returns the URL that a `navigate` action means. As in an address bar, the scheme may be left out. */
export function parseWebAddress(text: string, currentUrl: string): string {
  if (text === 'about:blank') return text;
  const hasScheme = /^[a-z][a-z\d+.-]*:/i.test(text) && !HOST_AND_PORT.test(text);
  const isRelative = /^[/?#]/.test(text) && /^https?:/.test(currentUrl);
  const whole = hasScheme || isRelative ? text : `${LOCAL_HOST.test(text) ? 'http' : 'https'}://${text}`;
  const base = isRelative ? currentUrl : undefined;
  if (!URL.canParse(whole, base) || (!hasScheme && text.startsWith('/') && !isRelative)) {
    throw failure('That is not a web address. Give one such as https://example.com/page.');
  }
  const url = new URL(whole, base);
  if (url.protocol === 'http:' || url.protocol === 'https:') return url.href;
  throw new AgentComputerError(
    'egress_denied',
    `Only http and https pages can be opened, and no setting allows ${url.protocol}`,
  );
}
