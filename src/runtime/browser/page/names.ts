import type { Edge, Looks } from './looks.ts';
import type { Tree } from './tree.ts';

export type Names = ReturnType<typeof createNames>;

/** Computes roles and names: from ARIA where the page gives them, and by guessing where it does not. */
export function createNames(tree: Tree, looks: Looks) {
  const words = (list: string): Set<string> => new Set(list.split(' '));
  const NAMED_BY_CONTENT = words(
    'button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem heading clickable',
  );
  const OTHER_ROLES = words(
    'textbox searchbox combobox listbox slider spinbutton img dialog alertdialog alert status progressbar',
  );
  const UNREAD = words('script style noscript template head title desc defs datalist select textarea');
  const FILLER = words(' ui js fa fas far glyphicon icon btn button widget corner all state default form control svg');
  const PASSING_STATE = /hover|focus|active|selected|dirty|touched|pristine|valid/;
  const TAG_ROLES = new Map(
    Object.entries({
      button: 'button',
      summary: 'button',
      textarea: 'textbox',
      dialog: 'dialog',
      canvas: 'canvas',
      video: 'video',
      audio: 'audio',
      progress: 'progressbar',
      output: 'status',
      iframe: 'iframe',
      frame: 'iframe',
    }),
  );
  const INPUT_ROLES: Record<string, string> = {
    button: 'button',
    submit: 'button',
    reset: 'button',
    image: 'button',
    file: 'button',
    checkbox: 'checkbox',
    radio: 'radio',
    range: 'slider',
    number: 'spinbutton',
    search: 'searchbox',
  };

  const tidy = (text: string | null | undefined): string => (text ?? '').replace(/\s+/g, ' ').trim();

  function isEditor(element: Element): boolean {
    if (element.localName !== 'body' && !element.hasAttribute('contenteditable')) return false;
    if (!(element instanceof HTMLElement) || !element.isContentEditable) return false;
    return (
      element === document.body || (element !== document.documentElement && !element.parentElement?.isContentEditable)
    );
  }

  /** Returns the element's role if it is one that observations list. */
  function roleOf(element: Element): string | undefined {
    const tag = element.localName;
    const given = element.getAttribute('role')?.trim().toLowerCase().split(' ')[0];
    if (TAG_ROLES.get(tag) === 'iframe') return 'iframe';
    if (given && (NAMED_BY_CONTENT.has(given) || OTHER_ROLES.has(given))) return given;
    if (isEditor(element)) return 'textbox';
    if (tag === 'a') return element.hasAttribute('href') ? 'link' : undefined;
    if (tag === 'input') {
      const input = element as HTMLInputElement;
      return INPUT_ROLES[input.type] ?? (input.list ? 'combobox' : 'textbox');
    }
    if (tag === 'select') return isListBox(element as HTMLSelectElement) ? 'listbox' : 'combobox';
    if (tag === 'img') return tidy(element.getAttribute('alt')) ? 'img' : undefined;
    if (tag === 'object') return (element as HTMLObjectElement).contentWindow ? 'iframe' : undefined;
    return /^h[1-6]$/.test(tag) ? 'heading' : TAG_ROLES.get(tag);
  }

  function isListBox(select: HTMLSelectElement): boolean {
    return select.multiple || select.size > 1;
  }

  function contentOf(element: Element, withDecoration: boolean, depth: number): string {
    let text = '';
    let lastChar = '';
    let edges: Edge[] = [];
    const append = (run: string): void => {
      if (run === '') return;
      text += looks.seam(lastChar, run, edges) + run;
      [lastChar, edges] = [run.slice(-1), []];
    };
    for (const child of depth < 100 ? tree.childrenOf(element) : []) {
      if (child instanceof Text) append(child.data);
      if (!(child instanceof Element) || UNREAD.has(child.localName) || isEditor(child)) continue;
      if (!withDecoration && child.getAttribute('aria-hidden') === 'true') continue;
      // The items under a tree item or a menu item are listed by themselves.
      if (/^(group|menu)$/.test(child.getAttribute('role') ?? '')) continue;
      const style = getComputedStyle(child);
      if (style.display === 'none' || style.visibility !== 'visible') continue;
      if (!withDecoration && looks.isTransparent(child, style)) continue;
      const label = child.getAttribute('aria-label') || child.getAttribute('alt') || drawnTitleOf(child);
      const inner = label || contentOf(child, withDecoration, depth + 1);
      const isInline = !label && child.localName !== 'br' && /^(inline|contents)$/.test(style.display);
      // A struck-out number is marked, as in an old price. Struck-out words, as in a finished task, keep the name
      // unchanged.
      const shown = /\d/.test(inner) && looks.isStruck(style) ? looks.marked(inner, 'struck') : inner;
      edges.push({ style, side: 'Left' });
      append(isInline ? shown : ` ${shown} `);
      edges.push({ style, side: 'Right' });
    }
    return text;
  }

  function drawnTitleOf(element: Element): string {
    return element instanceof SVGElement ? tidy(element.querySelector(':scope > title')?.textContent) : '';
  }

  function textOf(element: Element): string {
    return tidy(contentOf(element, false, 0)) || tidy(contentOf(element, true, 0));
  }

  function ariaNameOf(element: Element): string {
    const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
    const root = element.getRootNode() as Document | ShadowRoot;
    const labels = ids.flatMap((id) => root.getElementById(id) ?? []);
    const texts = labels.map((label) => label.getAttribute('aria-label') || textOf(label));
    return tidy(texts.join(' ')) || tidy(element.getAttribute('aria-label'));
  }

  /** Labels are indexed, because `element.labels` searches the whole document and is quadratic on a long form. */
  let labelIndex = new WeakMap<Node, Map<Element | null, HTMLLabelElement[]>>();

  function labelsOf(element: Element): HTMLLabelElement[] {
    if (!('labels' in element)) return [];
    const root = element.getRootNode() as Document | ShadowRoot;
    let index = labelIndex.get(root);
    if (!index) {
      index = new Map();
      for (const label of root.querySelectorAll('label')) {
        index.set(label.control, [...(index.get(label.control) ?? []), label]);
      }
      labelIndex.set(root, index);
    }
    return index.get(element) ?? [];
  }

  function buttonTextOf(element: Element): string {
    if (!(element instanceof HTMLInputElement) || INPUT_ROLES[element.type] !== 'button') return '';
    if (element.type === 'file') return 'Choose file';
    return tidy(element.alt || element.value) || ({ submit: 'Submit', reset: 'Reset' }[element.type] ?? '');
  }

  /** Returns the text beside a field with no label: after a checkbox or radio button, and before other fields. */
  function neighbourOf(element: Element, role: string): string {
    const side = role === 'checkbox' || role === 'radio' ? 'nextSibling' : 'previousSibling';
    const parent = tree.parentOf(element);
    const start = element[side] || !parent?.matches('td, span, div, dd') ? element : parent;
    let node = start[side];
    for (let steps = 0; node && steps < 4 && !(node instanceof HTMLFormElement); steps++, node = node[side]) {
      const isPlain = node instanceof Element && node.matches('label:not([for]), span, b, strong, td, th, div, p, dt');
      if (
        node instanceof Element &&
        node.localName !== 'br' &&
        (!isPlain || node.querySelector('input, select, textarea, button, a'))
      )
        return '';
      const text = node instanceof Comment ? '' : tidy(node.textContent);
      if (text) return text.length <= 40 ? text : '';
    }
    return '';
  }

  /** Names an icon that has no text by its name, id, file or classes. Generated names are left out, as they change. */
  function hintOf(element: Element): string {
    const icon = element.querySelector('img, use, i, [class*=icon]');
    const sources = [element, icon].flatMap((each) => [
      each?.getAttribute('name'),
      each?.getAttribute('id'),
      (each?.getAttribute('src') ?? (each?.localName === 'use' ? each.getAttribute('href') : ''))
        ?.match(/^(?!data:).*?([\w-]+)(\.\w+)?(\?.*)?$/)
        ?.at(1),
      ...(each?.classList ?? []),
    ]);
    const tokens = sources.filter(
      (hint) => hint && /^[a-z][a-z_-]{1,40}\d{0,2}$/i.test(hint) && !PASSING_STATE.test(hint),
    );
    const hints = tokens.flatMap((token) => token?.split(/[_-]+(?!\d)/) ?? []).filter((word) => !FILLER.has(word));
    return [...new Set(hints)].slice(0, 5).join(' ');
  }

  function nameOf(element: Element, role: string): string {
    const given =
      ariaNameOf(element) ||
      tidy(labelsOf(element).map(textOf).join(' ')) ||
      buttonTextOf(element) ||
      (NAMED_BY_CONTENT.has(role) && !isEditor(element) ? textOf(element) : '') ||
      tidy(
        ['alt', 'title', 'placeholder', 'aria-placeholder'].map((name) => element.getAttribute(name)).find(Boolean),
      ) ||
      drawnTitleOf(element);
    if (given || /^(heading|dialog|alertdialog|alert|status)$/.test(role)) return given;
    return (element.matches('input, select, textarea') && neighbourOf(element, role)) || hintOf(element);
  }

  return {
    tidy,
    roleOf,
    nameOf,
    textOf,
    ariaNameOf,
    labelsOf,
    isEditor,
    seenTextOf: (element: Element): string => tidy(contentOf(element, false, 0)),
    /** Returns undefined for an element that is gone or hidden, because the action reports that with its own error. */
    nameNow(id: number, role: string): string | undefined {
      const element = tree.byId(id);
      labelIndex = new WeakMap();
      const isShown = (each: Element): boolean => each.checkVisibility({ visibilityProperty: true });
      return element && [element, ...labelsOf(element)].some(isShown) ? nameOf(element, role) : undefined;
    },
    isNamedByContent: (role: string): boolean => NAMED_BY_CONTENT.has(role),
    isUnread: (element: Element): boolean => UNREAD.has(element.localName),
    forgetLabels(): void {
      labelIndex = new WeakMap();
    },
  };
}
