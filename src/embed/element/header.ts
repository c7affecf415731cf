import { formatAmount } from '../../sdk/wording.ts';
import { h, icon, part, setText, show } from './dom.ts';
import type { Panel, PanelContext } from './panel.ts';
import { formatClock, hasPerson, statusOf } from './wording.ts';

export function createHeader({ view }: PanelContext): Panel {
  const status = part('span', 'status');
  status.role = 'status';
  const name = part('span', 'name');
  const task = part('span', 'task');
  const time = part('span', 'time');
  const cost = part('span', 'cost');

  function update(): void {
    const { session } = view.state;
    const [word, tone] = statusOf(view.state);
    setText(status, word);
    status.dataset.tone = tone;
    setText(name, session?.agent.name ?? '');
    setText(task, session?.task ?? '');
    task.title = session?.task ?? '';
    show(time, session?.startedAt);
    show(cost, session?.currency);
    if (!session?.startedAt) return;
    const until = session.endedAt ? Date.parse(session.endedAt) : view.now();
    setText(time, formatClock(until - Date.parse(session.startedAt)));
    if (session.currency) setText(cost, formatAmount(session.charged, session.currency, session.testMoney));
  }

  return { node: part('div', 'header', status, name, task, time, cost), update };
}

/** Says why the agent needs a person. It stays while they help. */
export function createHelpBanner({ view }: PanelContext): Panel {
  const lead = h('b');
  const reason = h('span');
  const node = part('div', 'help', icon('person'), h('p', { role: 'alert' }, lead, ' ', reason));

  function update(): void {
    const { session, phase } = view.state;
    const request = phase === 'live' && session?.needsHuman;
    show(node, request);
    if (!request) return;
    setText(lead, hasPerson(session) ? 'The agent asked:' : 'The agent needs a person:');
    setText(reason, request.reason);
  }

  return { node, update };
}
