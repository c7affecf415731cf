import type { AgentComputerError } from '../../base/errors.ts';
import { findLoadProblem } from '../browser/load-problem.ts';
import type { EgressProxy } from '../sandbox/egress/egress-proxy.ts';
import { isInPage, type WindowView } from './window-view.ts';

/** A desktop does not show a page's status. With this one, the proxy is asked whether the refusal was its own. */
const MAYBE_REFUSED = 403;

/** Returns why the desktop's browser shows an error in place of a site's page, if it does. */
export function findPageProblem(view: WindowView, egress: EgressProxy, asked = ''): AgentComputerError | undefined {
  const { page, nodes } = view;
  if (!page) return undefined;
  if (!page.url.startsWith('chrome-error:')) {
    return findLoadProblem({ id: '', url: page.url, status: egress.findOwnStatus(page.url) ?? MAYBE_REFUSED }, egress);
  }
  const inPage = nodes.slice(nodes.findIndex(({ id }) => id === page.id));
  // An error status with no body has no such code, and is the site's own answer.
  const errorText = inPage.map(({ name }) => /^(?:NET::)?((?:ERR|DNS_PROBE)_\w+)$/i.exec(name)?.[1]).find(Boolean);
  const addresses = addressesInBar(view, asked);
  const url = addresses.find((address) => egress.findFailure(address)) ?? addresses[0] ?? asked;
  return findLoadProblem({ id: '', url, errorText: errorText?.toUpperCase() ?? '' }, egress);
}

/** An error page has no address of its own, and the address bar leaves out the scheme and "www.". */
function addressesInBar({ controls }: WindowView, asked: string): string[] {
  const shown = controls.find((control) => control.role === 'textbox' && !isInPage(control))?.value ?? '';
  if (/^https?:\/\//.test(shown)) return [shown];
  const addresses = ['https://', 'http://', 'https://www.', 'http://www.'].map((start) => start + shown);
  return addresses.some((address) => asked.startsWith(address)) ? [asked] : addresses;
}
