import type { Action } from '../../protocol/action.ts';
import { button, createChangeDetector, fill, h, iconButton, onSubmit, part, show } from './dom.ts';
import { findLastShown, type Panel, type PanelContext } from './panel.ts';

/** The log has this in place of an address that a person opened. */
const PRIVATE_ADDRESS = '[redacted]';

/** The picture has no tabs or address, and a person must see which site they are typing into. */
export function createBrowserBar({ view }: PanelContext, focusScreen: () => void): Panel {
  const { takeover } = view;
  const act = (action: Action) => (): void => void takeover.act(action);
  const tabs = h('div', { class: 'tabs', role: 'group', 'aria-label': 'Tabs' });
  const address = h('input', {
    'aria-label': 'Address',
    autocapitalize: 'off',
    inputmode: 'url',
    spellcheck: 'false',
  });
  const buttons = [
    iconButton('back', 'Back', act({ type: 'back' })),
    iconButton('forward', 'Forward', act({ type: 'forward' })),
    iconButton('reload', 'Reload', act({ type: 'reload' })),
  ];
  const newTab = iconButton('plus', 'New tab', act({ type: 'tab', op: 'new' }));
  const form = onSubmit(h('form', {}, ...buttons, address, newTab), () => {
    const url = address.value.trim();
    if (!url) return;
    void takeover.act({ type: 'navigate', url });
    focusScreen();
  });
  const node = part('div', 'address', tabs, form);
  const haveTabsChanged = createChangeDetector();
  address.onfocus = () => address.select();
  address.onblur = update;

  function update(): void {
    const { session, phase } = view.state;
    const isDesktop = session !== undefined && session.tier !== 'browser';
    const isHolding = takeover.status === 'holding';
    const open = takeover.page?.tabs ?? [];
    const url = open.find((tab) => tab.active)?.url ?? findLastShown(view, (event) => event.kind === 'nav')?.url ?? '';
    show(node, phase !== 'unavailable' && (!isDesktop || open.length > 0));
    show(form, !isDesktop);
    show(tabs, isDesktop || open.length > 1);
    for (const each of [...buttons, newTab]) show(each, isHolding);
    address.readOnly = !isHolding;
    const isPrivate = url === PRIVATE_ADDRESS;
    address.placeholder = isPrivate ? 'Private address' : 'Blank page';
    const shown = isPrivate || url === 'about:blank' ? '' : url;
    if (!(isHolding && address.matches(':focus')) && address.value !== shown) address.value = shown;

    if (!haveTabsChanged(open)) return;
    const hadFocus = tabs.matches(':focus-within');
    const nodes = open.map(({ id, title, url, active }) => {
      const name = title || url;
      const tab = button(name, act({ type: 'tab', op: 'switch', id }));
      tab.ariaCurrent = String(active);
      return h('span', {}, tab, iconButton('close', `Close ${name}`, act({ type: 'tab', op: 'close', id })));
    });
    fill(tabs, ...nodes);
    if (hadFocus) focusScreen();
  }

  return { node, update };
}
