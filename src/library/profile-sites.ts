import { isCoveredBy } from '../guard/domain-match.ts';
import type { ProfileSite } from '../protocol/profile.ts';
import type { StorageState } from '../protocol/storage-state.ts';

const MAX_LISTED_SITES = 100;
const HTTP_PORT = 80;
const HTTPS_PORT = 443;

const siteOfDomain = (domain: string): string =>
  domain
    .toLowerCase()
    .replace(/^\./, '')
    .replace(/^www\.(?=.+\.)/, '');

export const siteOfUrl = (url: string): string => siteOfDomain(URL.parse(url)?.hostname ?? '');

/** Whether one site is the other, or a part of it. */
export function areRelated(one: string, other: string): boolean {
  return one !== '' && other !== '' && (isCoveredBy(one, [other]) || isCoveredBy(other, [one]));
}

/** Lists the sites for which a state holds anything. */
export function listSites({ cookies, origins, httpLogins = [] }: StorageState): string[] {
  const stored = origins.filter(({ localStorage, indexedDB = [] }) => localStorage.length + indexedDB.length > 0);
  const sites = [...httpLogins, ...stored].map(({ origin }) => siteOfUrl(origin));
  return [...new Set([...sites, ...cookies.map(({ domain }) => siteOfDomain(domain))])];
}

/** Whether a state holds anything of an address's site. Another port of the same host is another application. */
export function holdsLoginFor(state: StorageState, url: string): boolean {
  // A site answers on both default ports, and an imported cookie does not say which port set it.
  const portOf = (address: string): number => Number(URL.parse(address)?.port) || HTTPS_PORT;
  const isWanted = (port: number): boolean => port <= 0 || (port === HTTP_PORT ? HTTPS_PORT : port) === portOf(url);
  const { cookies, origins, httpLogins } = selectSites(state, (site) => areRelated(site, siteOfUrl(url)));
  const onPort = {
    cookies: cookies.filter(({ sourcePort = -1 }) => isWanted(sourcePort)),
    origins: origins.filter(({ origin }) => isWanted(portOf(origin))),
    httpLogins: httpLogins.filter(({ origin }) => isWanted(portOf(origin))),
  };
  return listSites(onPort).length > 0;
}

/** Returns the part of a state that belongs to the sites that pass the test. */
export function selectSites(state: StorageState, isWanted: (site: string) => boolean): Required<StorageState> {
  return {
    cookies: state.cookies.filter(({ domain }) => isWanted(siteOfDomain(domain))),
    origins: state.origins.filter(({ origin }) => isWanted(siteOfUrl(origin))),
    httpLogins: (state.httpLogins ?? []).filter(({ origin }) => isWanted(siteOfUrl(origin))),
  };
}

/** Dates a state's sites. Those in `known` keep their dates, and the newest come first. */
export function dateSites(state: StorageState, known: ProfileSite[], now: Date): ProfileSite[] {
  const dates = new Map(known.map(({ site, since }) => [site, since]));
  const sites = listSites(state).map((site) => ({ site, since: dates.get(site) ?? now.toISOString() }));
  return sites.sort((one, other) => other.since.localeCompare(one.since)).slice(0, MAX_LISTED_SITES);
}
