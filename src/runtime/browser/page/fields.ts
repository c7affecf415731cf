import type { Editors } from './editors.ts';
import type { Names } from './names.ts';
import type { Field, ListOption, Obstacle } from './reading.ts';
import type { Tree } from './tree.ts';

export type Fields = ReturnType<typeof createFields>;

/** Reads and fills form fields, and hides the secrets in them. */
export function createFields(tree: Tree, names: Names, editors: Editors) {
  const HIDDEN = '[hidden]';
  const PICKERS = /^(date|time|datetime-local|month|week|color|range)$/;
  const LINES = /^(text|search|email|url|tel|password|number)$/;
  const CODE_NAME = /one.?time.?code|(?<![a-z])t?otp|2fa|mfa|verif\w*code|backup.?code|recovery.?code/i;
  const MIN_CODE_BOXES = 4;
  const PASSWORD_NAME = /(password|passwd|passphrase|pwd)\]?$/i;
  /** Password fields are remembered, because "show password" turns one into a plain field. */
  const passwords: WeakSet<Element> = Reflect.get(globalThis, Symbol.for('passwords')) ?? new WeakSet();
  const secrets = new WeakMap<Element, { shownAs: string; value?: string }>();
  const dotted = new WeakSet<Element>();

  function isPassword(element: Element): boolean {
    if (!(element instanceof HTMLInputElement)) return false;
    if (element.type === 'password' || /(current|new)-password/.test(element.autocomplete)) passwords.add(element);
    return passwords.has(element);
  }

  function isDisabled(element: Element): boolean {
    return element.matches(':disabled') || element.closest('[aria-disabled=true], button:disabled') !== null;
  }

  function kindOf(element: Element): Field['kind'] {
    if (element instanceof HTMLInputElement) {
      if (element.type === 'file') return 'file';
      if (PICKERS.test(element.type)) return 'picker';
      return LINES.test(element.type) ? 'line' : 'other';
    }
    if (element instanceof HTMLSelectElement) return 'select';
    if (element instanceof HTMLTextAreaElement || (element as HTMLElement).isContentEditable) return 'lines';
    if (editors.isCodeEditor(element)) return 'lines';
    return names.roleOf(element) === 'iframe' ? 'frame' : 'other';
  }

  function contentOf(element: Element): string {
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
    if (editors.isCodeEditor(element)) return editors.codeOf(element);
    return (element as HTMLElement).isContentEditable ? editors.proseOf(element) : '';
  }

  function shownValueOf(element: Element): string | undefined {
    const kind = kindOf(element);
    if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(', ');
    if (kind === 'file') return [...((element as HTMLInputElement).files ?? [])].map(({ name }) => name).join(', ');
    if (element instanceof HTMLProgressElement) return `${element.value} of ${element.max}`;
    if (kind === 'other' || kind === 'frame') {
      return element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? undefined;
    }
    const value = contentOf(element);
    const secret = secrets.get(element);
    if (isPassword(element)) return value && HIDDEN;
    if (value === '') return value;
    if (!secret) return editors.isCodeEditor(element) ? editors.shownCodeOf(element) : value;
    // A field may cut or regroup what was typed, and the scrubber would not recognise the result.
    return value === secret.value ? secret.shownAs : HIDDEN;
  }

  function isSlider(element: Element): boolean {
    return kindOf(element) === 'other' && element.matches('[role=slider], [role=spinbutton]');
  }

  /** Returns the element that has the focus. For a code editor that is its outer box. */
  function focused(): Element | null {
    const element = tree.focused();
    return element && (editors.codeEditorAround(element) ?? element);
  }

  function mayOpen(element: Element, role: string): boolean {
    if (/checkbox|radio|switch/.test(role)) return false;
    // A block editor's empty paragraph is a button until it is clicked.
    return element.matches('p[role=button]') || !element.closest('a[href], button, input, [role=button], [role=link]');
  }

  function isSubmit(element: Element): boolean {
    const { form, type } = element as HTMLButtonElement;
    return Boolean(form) && /submit|reset|image/.test(type);
  }

  function hasCanvas(): boolean {
    return document.querySelector('canvas') !== null;
  }

  /** A transparent list that takes the mouse is still the one that a person uses. */
  function isOutOfReach(element: Element): boolean {
    const { opacity, pointerEvents, visibility } = getComputedStyle(element);
    const isTiny = element.clientHeight < 2 || element.clientWidth < 2;
    return isTiny || visibility !== 'visible' || (opacity === '0' && pointerEvents === 'none');
  }

  function describe(element: Element): Field {
    const host = URL.canParse(origin) ? new URL(origin).hostname : location.hostname;
    const holdsSecret = (secrets.has(element) || isPassword(element)) && contentOf(element) !== '';
    const role = names.roleOf(element) ?? '';
    return {
      id: tree.idOf(element),
      kind: kindOf(element),
      isEditor: (element as HTMLElement).isContentEditable === true,
      isCodeEditor: editors.isCodeEditor(element),
      isSlider: isSlider(element),
      isHidden: element.localName === 'select' && isOutOfReach(element),
      isPassword: isPassword(element),
      holdsSecret,
      mayOpen: mayOpen(element, role),
      mayList:
        /^(combobox|listbox|textbox|searchbox|)$/.test(role) ||
        (role === 'button' && !isSubmit(element)) ||
        element.matches('[aria-haspopup], [aria-expanded]'),
      takesKeys:
        element.matches('canvas, [role=gridcell], [tabindex]:not(a, button, input, :has(:read-write))') ||
        (element === document.body && hasCanvas()),
      host,
    };
  }

  /** Returns the field that an element stands for: itself, its label's control, or the only field inside it. */
  function fieldAt(id: number): Field | undefined {
    const pointed = tree.byId(id);
    const host = (pointed as HTMLElement | undefined)?.isContentEditable && pointed?.closest('[contenteditable]');
    const element = pointed && (editors.codeEditorAround(pointed) ?? (host || pointed));
    if (!element || kindOf(element) !== 'other') return element && describe(element);
    const inside = [
      ...tree.everyElement(element),
      ...tree.everyElement(tree.shadowOf(element) ?? new DocumentFragment()),
    ];
    const candidates = inside.filter(
      (each) =>
        names.isEditor(each) || each.matches('input, textarea, select, [role=slider]') || editors.isCodeEditor(each),
    );
    const own = candidates.filter((each) => (editors.codeEditorAround(each) ?? each) === each);
    const usable = own.filter((each) => kindOf(each) !== 'other' || isSlider(each));
    if (isSlider(element)) return describe(element);
    return describe(element.closest('label')?.control ?? (usable.length === 1 ? usable[0] : undefined) ?? element);
  }

  function obstacleTo(element: Element | undefined): Obstacle | undefined {
    if (!element) return { obstacle: 'gone' };
    if (isDisabled(element)) return { obstacle: 'disabled' };
    const input = editors.inputOf(element) as HTMLInputElement;
    const isReadOnly = input.readOnly || input.matches('[aria-readonly=true], .cm-content[contenteditable=false]');
    return isReadOnly ? { obstacle: 'readonly' } : undefined;
  }

  function announce(element: Element): void {
    element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
    element.dispatchEvent(new Event('change', { bubbles: true }));
  }

  /** Dates, colours and ranges have no text to type into. A value that the field would change is refused. */
  function setPicker(id: number, text: string): Obstacle | { wants?: string; isUndone?: boolean } {
    const input = tree.byId(id) as HTMLInputElement;
    const obstacle = obstacleTo(input);
    if (obstacle) return obstacle;
    const wanted = text.trim();
    const probe = input.cloneNode() as HTMLInputElement;
    probe.value = wanted;
    const isKept = {
      range: wanted !== '' && Number(probe.value) === Number(wanted),
      color: probe.value === wanted.toLowerCase(),
    }[input.type];
    if (!(isKept ?? (probe.value !== '' || wanted === ''))) return { wants: formatOf(input) };
    if (probe.validity.rangeUnderflow) return { wants: `nothing before ${input.min}` };
    if (probe.validity.rangeOverflow) return { wants: `nothing after ${input.max}` };
    input.focus({ preventScroll: true });
    input.value = wanted;
    const set = input.value;
    announce(input);
    return { isUndone: input.value !== set };
  }

  function formatOf(input: HTMLInputElement): string {
    const formats: Record<string, string> = {
      date: 'YYYY-MM-DD',
      time: 'HH:MM',
      'datetime-local': 'YYYY-MM-DDTHH:MM',
      month: 'YYYY-MM',
      week: 'YYYY-Www',
      color: '#rrggbb',
      range: `a number from ${input.min || 0} to ${input.max || 100} in steps of ${input.step || 1}`,
    };
    return formats[input.type] ?? '';
  }

  function optionsOf(id: number): ListOption[] {
    return [...((tree.byId(id) as HTMLSelectElement | undefined)?.options ?? [])].map((option) => ({
      id: option.index,
      label: names.tidy(option.label),
      value: option.value,
      isDisabled: option.matches(':disabled'),
      isTicked: option.matches('[multiple] :checked'),
    }));
  }

  function choose(id: number, picked: ListOption[]): Obstacle | { problem?: string; isReset?: boolean } {
    const select = tree.byId(id) as HTMLSelectElement;
    const obstacle = obstacleTo(select);
    if (obstacle) return obstacle;
    if (!select.multiple && picked.length !== 1) return { problem: 'takes exactly one value' };
    const options = [...select.options];
    if (picked.some(({ id: index, value }) => options[index]?.value !== value))
      return { problem: 'changed its options just now. Try again' };
    const chosen = new Set(picked.map(({ id: index }) => options[index]));
    select.focus({ preventScroll: true });
    for (const option of options) option.selected = chosen.has(option);
    const labels = (list: Iterable<HTMLOptionElement>): string => JSON.stringify([...list].map(({ label }) => label));
    const wanted = labels(select.selectedOptions);
    announce(select);
    const isKept = options.every((option) => option.selected === chosen.has(option));
    if (isKept || !select.isConnected || labels(select.selectedOptions) === wanted) return {};
    // A list of commands, such as "Move to…", does its work and goes back to its prompt.
    if (!select.multiple && select.value === '') return { isReset: true };
    return { problem: 'did not keep that choice: the page changed it at once' };
  }

  function hasOtherChoice(id: number, picked: ListOption[]): boolean {
    const select = tree.byId(id) as HTMLSelectElement | undefined;
    const values = [...(select?.selectedOptions ?? [])].map(({ value }) => value);
    return Boolean(select?.value) && picked.some(({ value = '' }) => !values.includes(value));
  }

  /** This changes nothing that the page can see, or it could fill a field with guesses and learn which is right. */
  function markSecret(id: number, shownAs: string | null): boolean {
    const element = tree.byId(id);
    if (!(element instanceof HTMLElement) || kindOf(element) === 'other') return false;
    secrets.set(element, { shownAs: shownAs ?? HIDDEN, value: contentOf(element) });
    return true;
  }

  /** Shows a field's content as dots. A rich editor is left alone, because its page would then read dots from it. */
  function showDots(id: number): void {
    const element = tree.byId(id);
    if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) return;
    element.style.setProperty('-webkit-text-security', 'disc', 'important');
    dotted.add(element);
  }

  /** A field that has been emptied holds no secret any more. */
  function unmarkIfEmpty(id: number): boolean {
    const element = tree.byId(id);
    return element !== undefined && contentOf(element) === '' && unmark(id);
  }

  function unmark(id: number): boolean {
    const element = tree.byId(id);
    if (!(element instanceof HTMLElement)) return false;
    if (dotted.delete(element)) element.style.removeProperty('-webkit-text-security');
    return secrets.delete(element);
  }

  return {
    isPassword,
    isDisabled,
    isCodeEditor: editors.isCodeEditor,
    inputOf: editors.inputOf,
    kindOf,
    contentOf,
    describe,
    focused,
    obstacleTo,
    shownValueOf,
    formatOf,
    api: {
      fieldAt,
      setPicker,
      optionsOf,
      choose,
      hasOtherChoice,
      markSecret,
      showDots,
      unmarkIfEmpty,
      unmark,
      focusedField: (): Field => describe(focused() ?? document.documentElement),
      /** Returns the contents of password fields, for the scrubber only, and masks those fields from now on. */
      typedPasswords(): string[] {
        const filled = [...tree.everyElement()].filter((each) => isPassword(each) && contentOf(each) !== '');
        for (const id of filled.map(tree.idOf)) {
          markSecret(id, null);
          showDots(id);
        }
        return filled.map(contentOf);
      },
      /** Describes the focused element if it is a field for a password or a one-time code. */
      focusedPassword(): { host: string; content: string; isCode?: boolean } | undefined {
        const element = tree.focused();
        if (!(element instanceof HTMLInputElement)) return undefined;
        // The field may have been switched to plain text before we first saw it, or may only be styled as a password
        // field.
        const hasOwnDots =
          !dotted.has(element) && getComputedStyle(element).getPropertyValue('-webkit-text-security') !== 'none';
        if (hasOwnDots || PASSWORD_NAME.test(element.name) || PASSWORD_NAME.test(element.id)) passwords.add(element);
        const { host } = describe(element);
        if (isPassword(element)) return { host, content: element.value };
        const isBox = (each: HTMLInputElement): boolean => each.maxLength === 1;
        const inputs = (element.form ?? element.parentElement?.parentElement)?.querySelectorAll('input') ?? [];
        const boxes = isBox(element) ? [...inputs].filter(isBox) : [element];
        const isCode =
          boxes.length >= MIN_CODE_BOXES || CODE_NAME.test(`${element.autocomplete} ${element.name} ${element.id}`);
        return isCode ? { host, content: boxes.map(({ value }) => value).join(''), isCode } : undefined;
      },
      notePasswordFields(): void {
        for (const element of tree.everyElement()) isPassword(element);
      },
      fileInputs: (): number[] => [...tree.everyElement()].filter((each) => kindOf(each) === 'file').map(tree.idOf),
      takesManyFiles: (id: number): boolean => Boolean((tree.byId(id) as HTMLInputElement | undefined)?.multiple),
      isUsable: (id: number): Obstacle | undefined => obstacleTo(tree.byId(id)),
    },
  };
}
