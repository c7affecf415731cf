import type { Edge, Looks } from './looks.ts';
import type { Tree } from './tree.ts';

export type Names = ReturnType<typeof createNames>;

/** Computes the roles and names that a page gives its elements. */
export function createNames(tree: Tree, looks: Looks) {
  const words = (list: string): Set<string> => new Set(list.split(' '));
  const NAMED_BY_CONTENT = words(
    'button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem heading clickable',
  );
  const OTHER_ROLES = words(
    'textbox searchbox combobox listbox slider spinbutton img dialog alertdialog alert status progressbar',
  );
  const UNREAD = words('script style noscript template head title desc defs datalist select textarea');
  const NAMING_ATTRIBUTES = [
    'alt',
    'title',
    'data-tooltip',
    'data-bs-original-title',
    'placeholder',
    'aria-placeholder',
  ];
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
    if (tag === 'embed' || tag === 'object') return embeddedRoleOf(element as HTMLObjectElement);
    return /^h[1-6]$/.test(tag) ? 'heading' : TAG_ROLES.get(tag);
  }

  function embeddedRoleOf(embed: HTMLObjectElement): string | undefined {
    const address = embed.getAttribute('src') ?? embed.getAttribute('data');
    if (embed.contentWindow && !/pdf/i.test(embed.type) && !/\.pdf($|[?#])/i.test(address ?? '')) return 'iframe';
    return address ? 'document' : undefined;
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
      // What shows on hover is hidden whole, and still needs its name.
      const isHidden = style.visibility !== 'visible' && getComputedStyle(element).visibility === 'visible';
      if (style.display === 'none' || isHidden) continue;
      if (!withDecoration && looks.isTransparent(child, style)) continue;
      const label = child.getAttribute('aria-label') || child.getAttribute('alt') || drawnTitleOf(child);
      const inner = label || contentOf(child, withDecoration, depth + 1);
      const isInline = !label && child.localName !== 'br' && /^(inline|contents)$/.test(style.display);
      // A struck-out number is marked, as in an old price. Struck-out words, as in a finished task, keep the name
      // unchanged.
      const shown = /\d/.test(inner) && looks.isStruck(style) ? looks.marked(inner, 'struck') : inner;
      // An icon's own label often repeats the words beside it.
      if (label && (isRepeated(label, child, depth) || isOrnament(child))) continue;
      edges.push({ style, side: 'Left' });
      append(isInline ? shown : ` ${shown} `);
      edges.push({ style, side: 'Right' });
    }
    return text;
  }

  function isRepeated(label: string, icon: Element, depth: number): boolean {
    const beside = depth > 0 && icon.parentElement?.textContent.trim() === '' ? icon.parentElement : icon;
    return (
      icon.textContent.trim() === '' &&
      tidy(beside.parentElement?.textContent).toLowerCase().startsWith(tidy(label).toLowerCase())
    );
  }

  /** An icon set labels each drawing by its shape, such as "right", which is no part of a worded control's name. */
  function isOrnament(icon: Element): boolean {
    if (!icon.matches('[role=img]:has(> svg)')) return false;
    return /\p{L}/u.test(icon.closest('button, [role=button], [role=menuitem], [role=tab]')?.textContent ?? '');
  }

  /** A wordless button often has its tooltip on the box around it. */
  function wrapperTitleOf(element: Element): string {
    const wrapper = element.localName === 'button' && !element.hasAttribute('title') ? element.parentElement : null;
    return wrapper?.childElementCount === 1 && wrapper.textContent.trim() === '' ? tidy(wrapper.title) : '';
  }

  /** A title such as "[F]" only tells of a shortcut. */
  function attributeNameOf(element: Element): string {
    const given = NAMING_ATTRIBUTES.map((name) => tidy(element.getAttribute(name))).filter(Boolean);
    return given.find((text) => !/^\[.\]$/.test(text)) ?? given[0] ?? '';
  }

  function hasOwnText(element: Element): boolean {
    return tree.childrenOf(element).some((child) => child instanceof Text && child.data.trim() !== '');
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
    // A list is often labelled by its own box too, which holds its value and not its name.
    const isValue = (label: Element): boolean => element.role === 'combobox' && element.contains(label);
    const labels = ids.flatMap((id) => root.getElementById(id) ?? []).filter((label) => !isValue(label));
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

  /** Returns the name that the page gives an element, or "" if it gives none. */
  function nameOf(element: Element, role: string): string {
    return (
      ariaNameOf(element) ||
      tidy([...new Set(labelsOf(element).map(textOf))].join(' ')) ||
      buttonTextOf(element) ||
      wrapperTitleOf(element) ||
      (NAMED_BY_CONTENT.has(role) && !isEditor(element) ? textOf(element) : '') ||
      attributeNameOf(element) ||
      drawnTitleOf(element) ||
      (NAMED_BY_CONTENT.has(role) ? tidy(element.querySelector('[title]')?.getAttribute('title')) : '')
    );
  }

  return {
    tidy,
    roleOf,
    nameOf,
    textOf,
    ariaNameOf,
    labelsOf,
    isEditor,
    hasOwnText,
    seenTextOf: (element: Element): string => tidy(contentOf(element, false, 0)),
    isNamedByContent: (role: string): boolean => NAMED_BY_CONTENT.has(role),
    isUnread: (element: Element): boolean => UNREAD.has(element.localName),
    forgetLabels(): void {
      labelIndex = new WeakMap();
    },
  };
}
