import { formatAmount } from '../../sdk/wording.ts';
import { part, setText, show } from './dom.ts';
import type { Panel, PanelContext } from './panel.ts';
import { formatClock, statusOf } from './wording.ts';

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
