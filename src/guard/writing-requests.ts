import type { RequestEntry } from '../protocol/page-log.ts';

const READING_METHODS = /^(GET|HEAD|OPTIONS)$/;
/** A link or an address may change something, although it is only fetched. */
const ACTING_ADDRESS =
  /action=|token|nonce|\b(add|remove|delete|approve|confirm|toggle|set|switch|lang|locale|currency|log_?(in|out)|sign_?(in|out))(\b|_)/i;

/** The kinds of request with which a page talks to its app. */
export function isAppRequest({ type }: RequestEntry): boolean {
  return /^(document|xhr|fetch|websocket)$/.test(type);
}

export function isWrite({ method }: RequestEntry): boolean {
  return !READING_METHODS.test(method);
}

/** Apps that change data by GET mostly name the deed or a token in the address, or redirect afterwards. */
export function mayWrite(request: RequestEntry): boolean {
  const { status = 200, url } = request;
  return isWrite(request) || [302, 303, 307].includes(status) || ACTING_ADDRESS.test(url.replace(/^\w+:\/\/[^/]*/, ''));
}
