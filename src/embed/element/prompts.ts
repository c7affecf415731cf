import type { PersonView } from '../../protocol/input.ts';
import { button, createChangeDetector, fill, h, onSubmit, part, show } from './dom.ts';
import type { Panel, PanelContext } from './panel.ts';

/** Shows the page's dialogs and file choosers, because its picture does not. */
export function createPrompts({ view: { takeover }, signal }: PanelContext, focusScreen: () => void): Panel {
  const node = h('div', { class: 'veil' });
  const hasChanged = createChangeDetector();
  let answeredChooser: number | undefined;

  function card(title: string, message: string, cancel: () => void, ...rest: (HTMLElement | false)[]): HTMLFormElement {
    const form = part('form', 'dialog', h('b', { id: 'asker' }, title), h('p', { id: 'asked' }, message), ...rest);
    const box = h('div', { role: 'dialog', 'aria-labelledby': 'asker', 'aria-describedby': 'asked' }, form);
    box.onkeydown = ({ key }) => {
      if (key === 'Escape') cancel();
    };
    fill(node, box);
    form.querySelector<HTMLElement>('input:not([hidden]), .primary')?.focus({ preventScroll: true });
    return form;
  }

  function askDialog({ type, message, defaultText }: NonNullable<PersonView['dialog']>): void {
    const field = type === 'prompt' && h('input', { 'aria-label': 'Answer', value: defaultText, maxlength: '10000' });
    const answer = (accept: boolean) => (): void => {
      void takeover.act({ type: 'dialog', accept, text: accept && field ? field.value : undefined });
    };
    const isLeaving = type === 'beforeunload';
    const accept = button(isLeaving ? 'Leave' : 'OK', answer(true), 'primary');
    const choices = h('div', {}, type !== 'alert' && button('Cancel', answer(false)), accept);
    const text = isLeaving ? 'Leave this page? Changes may not be saved.' : message;
    onSubmit(card('The page says', text, answer(false), field, choices), answer(true));
    if (field) field.select();
  }

  function askLogin(message: string): void {
    const user = h('input', {
      'aria-label': 'User name',
      placeholder: 'User name',
      maxlength: '500',
      autocomplete: 'off',
    });
    // The viewer's own site is not the one that asks, so its saved passwords must not be offered.
    const secret = h('input', {
      'aria-label': 'Password',
      placeholder: 'Password',
      type: 'password',
      maxlength: '1000',
      autocomplete: 'new-password',
    });
    const decline = (): void => void takeover.act({ type: 'dialog', accept: false });
    let isSending = false;
    // A second press must not answer the site's next prompt, since some sites lock an account after a few tries.
    async function send(): Promise<void> {
      if (isSending) return;
      isSending = true;
      await takeover.act({ type: 'dialog', accept: true, username: user.value, password: secret.value });
      isSending = false;
    }
    const choices = h('div', {}, button('Cancel', decline), button('Sign in', send, 'primary'));
    const form = card('The site asks for a login', message, decline, user, secret, choices);
    form.onkeydown = (event) => {
      if (event.key !== 'Enter' || event.repeat || event.isComposing) return;
      if (event.target === user && secret.value === '') secret.focus();
      else if (event.target instanceof HTMLInputElement) void send();
    };
  }

  function askFiles({ id, multiple }: NonNullable<PersonView['chooser']>): void {
    const picker = Object.assign(h('input', { type: 'file', hidden: '' }), { multiple });
    const label = multiple ? 'Choose files' : 'Choose a file';
    const choose = button(label, () => picker.click(), 'primary');
    const cancelling = new AbortController();
    function dismiss(): void {
      cancelling.abort();
      answeredChooser = id;
      update();
    }
    picker.onchange = async () => {
      const files = [...(picker.files ?? [])];
      picker.value = '';
      if (files.length === 0) return;
      Object.assign(choose, { disabled: true, textContent: 'Sending…' });
      if (await takeover.upload(files, AbortSignal.any([signal, cancelling.signal]))) dismiss();
      Object.assign(choose, { disabled: false, textContent: label });
    };
    const text = "What you choose goes to the page, and into the session's files. Up to 100 MB each.";
    card('The page asks for a file', text, dismiss, picker, h('div', {}, button('Cancel', dismiss), choose));
  }

  function update(): void {
    const { dialog, chooser: given } = takeover.page ?? {};
    const chooser = given?.id === answeredChooser ? undefined : given;
    if (!hasChanged([dialog, chooser])) return;
    const wasOpen = node.hasChildNodes();
    show(node, dialog ?? chooser);
    if (dialog?.type === 'login') askLogin(dialog.message);
    else if (dialog) askDialog(dialog);
    else if (chooser) askFiles(chooser);
    else if (wasOpen) {
      fill(node);
      focusScreen();
    }
  }

  return { node, update };
}
