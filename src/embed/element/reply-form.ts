import { button, h, onSubmit, part, show } from './dom.ts';
import type { Panel, PanelContext } from './panel.ts';
import { hasPerson } from './wording.ts';

const ASKS_FOR_SECRET = /\b(code|password|passcode|pin|otp|2fa|token)s?\b/i;

/** Takes a person's answer to the agent, which may be a secret. */
export function createReplyForm({ view, attempt }: PanelContext): Panel {
  const field = h('input', { 'aria-label': 'Reply', autocomplete: 'off', maxlength: 1000 });
  const isSecret = h('input', { type: 'checkbox' });
  const tick = h('label', {}, isSecret, 'Keep it secret');
  tick.title = 'The agent can type it on the site that is open, but never sees it';
  const node = onSubmit(part('form', 'reply', field, tick, button('Reply', send)), send);
  let reason: string | undefined;

  async function send(): Promise<void> {
    const words = field.value.trim();
    if (!words || field.readOnly) return;
    field.readOnly = true;
    await attempt(async () => {
      const json = isSecret.checked ? { secret: words } : { text: words };
      await view.api.connection.call('POST /api/sessions/:id/reply', { json });
      field.value = '';
    });
    field.readOnly = false;
  }

  function update(): void {
    const { session } = view.state;
    const request = session?.needsHuman;
    show(node, request && !request.profile && session.access !== 'watch' && !hasPerson(session));
    show(tick, session?.tier === 'browser');
    // A code that is sent as words by mistake cannot be taken back, so the tick starts on where one is asked for.
    if (request?.reason !== reason) isSecret.checked = !tick.hidden && ASKS_FOR_SECRET.test(request?.reason ?? '');
    reason = request?.reason;
    field.placeholder = isSecret.checked ? 'The code, or take over' : 'Your answer, or take over';
  }
  isSecret.onchange = update;

  return { node, update };
}
