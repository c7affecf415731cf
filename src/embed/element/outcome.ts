import { describeCost, describeEnd } from '../../sdk/wording.ts';
import { button, createChangeDetector, fill, h, icon, part, show } from './dom.ts';
import type { Panel, PanelContext } from './panel.ts';
import { adviceOn, endingOf } from './wording.ts';

const MAX_OUTPUT_CHARS = 20_000;

/** Shows the result, what to do after a failure, and the receipt. */
export function createOutcome({ view, attempt }: PanelContext): Panel {
  const node = part('div', 'outcome');
  Object.assign(node, { role: 'group', ariaLabel: 'Result', tabIndex: 0 });
  const hasChanged = createChangeDetector();

  async function saveReceipt(): Promise<void> {
    const bundle = await (await view.api.open('GET /api/sessions/:id/bundle')).blob();
    const file = new File([bundle], `receipt-${view.state.session?.id}.json`, { type: bundle.type });
    // A page in a sandbox that allows no downloads cancels this, and saves the file in its own way.
    const saving = new CustomEvent('session:download', {
      detail: file,
      bubbles: true,
      composed: true,
      cancelable: true,
    });
    if (!node.dispatchEvent(saving)) return;
    const href = URL.createObjectURL(file);
    h('a', { href, download: file.name }).click();
    URL.revokeObjectURL(href);
  }

  function update(): void {
    const { session } = view.state;
    show(node, session?.endReason ?? session?.result);
    if (!session || !hasChanged([session.endReason, session.result, session.charged])) return;
    const { endReason, result, error } = session;
    const tone = endingOf(session)[1];
    const mark = icon(tone === 'good' ? 'check' : tone === 'plain' ? 'screen' : 'alert');
    const advice = adviceOn(session);
    const output = JSON.stringify(result?.output, null, 2)?.slice(0, MAX_OUTPUT_CHARS);
    const receipt = button('Receipt', () => attempt(saveReceipt));
    receipt.prepend(icon('save'));
    receipt.ariaLabel = 'Download receipt';
    fill(
      node,
      h('b', { 'data-tone': tone }, mark, endReason ? describeEnd(endReason, session.reachedCap) : 'Latest result'),
      result ? h('p', {}, result.summary) : undefined,
      error && !session.reachedCap && error.message !== result?.summary ? h('p', {}, error.message) : undefined,
      advice && h('p', { class: 'advice' }, advice),
      output !== '{}' && output && h('pre', {}, output),
      endReason ? h('div', {}, h('span', {}, describeCost(session)), receipt) : undefined,
    );
  }

  return { node, update };
}
