import type { AgentComputerError } from '../../base/errors.ts';
import type { EgressProxy } from '../sandbox/egress/egress-proxy.ts';
import { describeTlsProblem } from '../sandbox/egress/tls-problem.ts';
import { failure } from './interruption.ts';
import type { DocumentRequest } from './loading.ts';

/** The statuses with which the egress proxy says that it could not connect. */
const PROXY_STATUSES = { min: 590, max: 599 };
/** A download, an empty answer, a later navigation and an error status with no body give these codes. */
const NOT_FAILURES = /ERR_ABORTED|ERR_HTTP_RESPONSE_CODE_FAILURE/;
/** The browser gives these codes when the proxy, standing in for a site, ends the connection. */
const HUNG_UP = /ERR_CONNECTION_(CLOSED|RESET)|ERR_EMPTY_RESPONSE|ERR_SOCKET_NOT_CONNECTED/;

/** Returns why a request for a page failed, if it did. A page that a site sends with an error status has not failed. */
export function findLoadProblem(
  request: DocumentRequest | undefined,
  egress: Pick<EgressProxy, 'findFailure' | 'findTlsProblem'>,
): AgentComputerError | undefined {
  if (!request) return undefined;
  const { url, status = 200, errorText = '' } = request;
  const hasFailed = errorText !== '' && !NOT_FAILURES.test(errorText);
  const isProxyStatus = status >= PROXY_STATUSES.min && status <= PROXY_STATUSES.max;
  const ours = hasFailed || isProxyStatus || status === 403 ? egress.findFailure(url) : undefined;
  if (ours || !(hasFailed || isProxyStatus)) return ours;
  const tlsProblem = HUNG_UP.test(errorText) && egress.findTlsProblem(url);
  if (tlsProblem) return failure(tlsProblem);
  const host = URL.canParse(url) ? new URL(url).host : url;
  // With TLS 1.3, a site's refusal of a browser that has no certificate may be overtaken by the end of the connection.
  const mayWantCertificate =
    url.startsWith('https:') && (HUNG_UP.test(errorText) || /ABORTED|ERR_FAILED/.test(errorText));
  const hint = mayWantCertificate ? ' If the site wants a client certificate, give one in clientCertificates.' : '';
  if (isProxyStatus || /TUNNEL_CONNECTION_FAILED|EMPTY_RESPONSE/.test(errorText)) {
    return failure(
      `No connection could be made to ${host}. Check the address, and the session's proxy if it has one, or else the server's HTTPS_PROXY.${hint}`,
    );
  }
  if (/ERR_CERT|ERR_(BAD_)?SSL/.test(errorText)) return failure(describeTlsProblem(host, errorText));
  return failure(`The page at ${host} could not be loaded (${errorText}).${hint}`);
}
