/** Returns the last two labels of an address's host, by which an app's own requests are told from tracking. */
export function siteOf(url: string): string | undefined {
  return URL.parse(url)?.hostname.split('.').slice(-2).join('.');
}
