import { takeOver } from './controls.ts';
import { button, h, icon, part, setText, show } from './dom.ts';
import type { Panel, PanelContext, PersonParts } from './panel.ts';
import { hasPerson } from './wording.ts';

/** A guided login gives its person control at once. Only these buttons end it: handing back or leaving saves nothing. */
function createLoginForm({ view, attempt, say }: PanelContext): Panel {
  let isEnding = false;
  const end = (save: boolean) => async (): Promise<void> => {
    if (isEnding) return;
    isEnding = true;
    await attempt(async () => {
      await view.api.connection.call('POST /api/sessions/:id/login', { json: { save } });
      say(save ? 'The login is saved. You can close this page.' : 'Nothing was saved.');
    });
    isEnding = false;
  };
  const node = part('form', 'login', button('Cancel', end(false)), button('Save login', end(true), 'primary'));
  let hasTaken = false;

  function update(): void {
    const { session, phase } = view.state;
    const isWanted = phase === 'live' && session?.needsHuman?.profile && session.access !== 'watch';
    show(node, isWanted);
    if (!isWanted || hasTaken) return;
    hasTaken = true;
    // After a reload the person's own grant may still stand, and can be taken again.
    queueMicrotask(() => takeOver(view));
  }

  return { node, update };
}

/** Says why the agent needs a person, and takes their reply. It stays while they help. */
export function createHelpBanner(context: PanelContext, createReplyForm: PersonParts['createReplyForm']): Panel {
  const lead = h('b');
  const reason = h('span');
  const forms = [createReplyForm(context), createLoginForm(context)];
  const words = h('p', { role: 'alert' }, lead, ' ', reason);
  const node = part('div', 'help', icon('person'), words, ...forms.map((form) => form.node));

  function update(): void {
    const { session, phase } = context.view.state;
    const request = phase === 'live' && session?.needsHuman;
    show(node, request);
    for (const form of forms) form.update();
    if (!request) return;
    const asker = hasPerson(session) ? 'The agent asked:' : 'The agent needs a person:';
    setText(lead, request.profile ? '' : asker);
    setText(reason, request.reason);
  }

  return { node, update };
}
