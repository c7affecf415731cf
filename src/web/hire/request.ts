import { toDecimal } from '../../base/amounts.ts';
import { HIRE_DEFAULTS } from '../../protocol/defaults.ts';
import type { Offer } from '../../protocol/money.ts';
import type { HireInput } from '../../sdk/index.ts';
import { parseAmount } from '../format.ts';
import type { ReadField } from '../ui/forms.tsx';

export const DEFAULT_MINUTES = HIRE_DEFAULTS.maxDurationS / 60;
export const PARAM_FIELD = 'param:';

/** Adds the scheme that people leave out, as an address bar does: `http` for this machine, and otherwise `https`. */
export function withScheme(text: string | undefined): string | undefined {
  if (!text || /^[a-z][a-z\d+.-]*:\/\//i.test(text)) return text;
  return `${/^(localhost|127(\.\d+){3}|\[::1\])([:/?#]|$)/i.test(text) ? 'http' : 'https'}://${text}`;
}

/** Reads dollars as people write them: "$1", ".5" or "1.50". Anything else throws an error that can be shown. */
export function parseDollars(text: string | undefined): string | undefined {
  return text ? toDecimal(parseAmount(text.replace(/^\$/, ''))) : undefined;
}

const domainsOf = (text: string | undefined): string[] | undefined => text?.split(/[\s,]+/).filter(Boolean);

function readSecrets(data: FormData): HireInput['secrets'] {
  const column = (name: string): string[] => data.getAll(name).map(String);
  const [values, domains] = [column('secret-value'), column('secret-domains')];
  const names = column('secret-name').map((name) => name.trim());
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`Two secrets are named ${repeated}. Give each its own name.`);
  // A value is not trimmed: a password may end in a space.
  const entries = names.map((name, index) => [
    name,
    { value: values[index], domains: domainsOf(domains[index]?.trim() || undefined) },
  ]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function readParams(form: HTMLFormElement): HireInput['params'] {
  const fields = [...new FormData(form)].filter(([name]) => name.startsWith(PARAM_FIELD));
  return Object.fromEntries(fields.map(([name, value]) => [name.slice(PARAM_FIELD.length), String(value)]));
}

/** The server then refuses a hire that would cost more than the page shows. */
export function agreeToPrice(usd: string | undefined, offer: Offer | undefined): HireInput {
  return offer?.symbol === 'THREE' ? { maxPriceThree: toDecimal(offer.amount, offer.decimals) } : { maxPriceUsd: usd };
}

/** Reads everything in the form but the agent and the job. */
export function readTerms(read: ReadField, form: HTMLFormElement, offer: Offer | undefined): HireInput {
  const profile = read('profile');
  return {
    maxDurationS: Number(read('minutes')) * 60,
    maxSpendUsd: offer && parseDollars(read('cap')),
    asset: offer?.symbol,
    network: offer?.network,
    visibility: read('public') ? 'public' : 'private',
    record: Boolean(read('record')),
    trustAgent: Boolean(read('trust-agent')),
    windowed: read('windowed') ? true : undefined,
    keepAlive: Boolean(read('keep-alive')),
    secrets: readSecrets(new FormData(form)),
    storedSecrets: new FormData(form).getAll('stored-secret').map(String),
    allowDomains: domainsOf(read('domains')),
    profile,
    saveProfile: Boolean(profile && read('save-profile')),
  };
}
