import { spellingsOf } from '../../guard/secret-spellings.ts';
import { isStandInKey } from '../../guard/stand-in-keys.ts';

/** A word that holds this much of a key's start or end is taken for a quotation of it. */
const QUOTED_CHARS = 12;

/** Returns a function that removes a model's keys and address from an error, which the session's watchers read. */
export function createRedaction(secrets: string[], baseUrl: URL): (message: string) => string {
  const keys = [...secrets, ...findKeysInQuery(baseUrl)].filter((key) => !isStandInKey(key));
  const ends = keys.flatMap((key) => [key.slice(0, QUOTED_CHARS), key.slice(-QUOTED_CHARS)]);
  const { origin, pathname, host, hostname } = baseUrl;
  const addresses = [origin + pathname.replace(/\/$/, ''), host, hostname];
  return (message) => {
    const keyless = keys
      .reduce((text, key) => text.replace(new RegExp(spellingsOf(key).join('|'), 'g'), '[key]'), message)
      .replace(/\S+/g, (word) => (ends.some((end) => word.includes(end)) ? '[key]' : word));
    return addresses.reduce((text, address) => text.replaceAll(address, '[address]'), keyless);
  };
}

function findKeysInQuery({ searchParams }: URL): string[] {
  return [...searchParams].flatMap(([name, value]) => (name === 'api-version' ? [] : [value]));
}
