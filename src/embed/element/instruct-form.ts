import { h, iconButton, onSubmit, part, show } from './dom.ts';
import { mayInstruct, type Panel, type PanelContext } from './panel.ts';

export function createInstructForm({ view, attempt }: PanelContext): Panel {
  const label = 'Tell the agent what to do next';
  const field = h('input', { 'aria-label': label, placeholder: label, autocomplete: 'off' });
  const send = iconButton('forward', 'Send', () => node.requestSubmit());
  const node = onSubmit(part('form', 'instruct', field, send), async () => {
    const instruction = field.value.trim();
    if (!instruction || field.readOnly) return;
    field.readOnly = true;
    await attempt(async () => {
      await view.api.instruct(instruction);
      field.value = '';
    });
    field.readOnly = false;
  });

  function update(): void {
    show(node, mayInstruct(view.state));
  }

  return { node, update };
}
