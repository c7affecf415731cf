import type { Collection } from './collection-parts.ts';
import type { AroundRows } from './reading.ts';
import type { Tree } from './tree.ts';

export type RowStatus = ReturnType<typeof createRowStatus>;

/** Reads what a page says about its rows: that more are coming, which page this is, or that something failed. */
export function createRowStatus(tree: Tree) {
  const LOADING_WORDS = [
    '(loading|fetching|please wait)( (more|data|rows|results|items))*|processing(?=…|\\.{3})',
    '((weitere )?(daten|einträge|ergebnisse) )?(wird|werden) geladen|lädt|laden(?=…|\\.{3})|bitte warten',
    'chargement( en cours| des (données|résultats))?|veuillez patienter',
    '(cargando|carregando)( (más|mais|datos|dados|resultados))*|caricamento( in corso)?|загрузка(?=…|\\.{3})',
    '(データを?)?(読み?込み?|ロード)中(です)?|(正在)?加载中?|로딩 ?중',
  ];
  const LOADING = new RegExp(`^(${LOADING_WORDS.join('|')})\\s?[….・。]*$`, 'i');
  /** A few words that trail off are how most languages say that something is under way. */
  const TRAILS_OFF = /^([\p{L}\p{M}]+\s?){1,3}(…|\.{3})$/u;
  const MAX_CAPTION_CHARS = 40;
  const CONTROLS = 'a, button, [role=button], [role=link], [onclick], input, select';
  const SPINNER = '[role=progressbar]:not([aria-valuenow]), progress:not([value])';
  const MAX_SIGN_CHARS = 500;
  const CURRENT = '[aria-current=page], [aria-current=true], [class*=pagin i] :is(.active, .current, [class*=-active])';
  const ELSEWHERE = '[class*=carousel i], [class*=slide i], [class*=swiper i], [class*=slick i], [class*=picker i]';
  const MAX_CONTROLS_UNDER = 5;
  const MAX_WRAPPERS = 3;
  const MAX_LINES = 2000;

  const isSeen = (element: Element): boolean =>
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
    element.getBoundingClientRect().height > 1;

  function spins(element: Element): boolean {
    const isEndless = ({ effect }: Animation): boolean => effect?.getTiming().iterations === Number.POSITIVE_INFINITY;
    const isSpinner = (each: Element): boolean =>
      each.matches(`${SPINNER}, [aria-busy=true]`) ||
      (each.matches('[class*=spin i], [class*=load i], [class*=skeleton i]') &&
        each.getAnimations({ subtree: true }).some(isEndless));
    return [element, ...element.querySelectorAll('*')].some((each) => isSpinner(each) && isSeen(each));
  }

  function showsLoading(element: Element | null | undefined, mayBeData: boolean): boolean {
    if (!element || element.textContent.length > MAX_SIGN_CHARS || !isSeen(element)) return false;
    // biome-ignore lint/performance/useDomNodeTextContent: hidden text must not count
    const text = element instanceof HTMLElement ? element.innerText.trim() : '';
    if (text === '') return spins(element);
    if (text.length > MAX_CAPTION_CHARS) return false;
    if (LOADING.test(text)) return true;
    const isControl = element.matches(CONTROLS) || element.querySelector(CONTROLS) !== null;
    return !mayBeData && (spins(element) || (!isControl && TRAILS_OFF.test(text)));
  }

  /** Whether a last item is a sign of loading. A row of data may have a spinner too, but it is made like the others. */
  function saysLoading(item: Element | undefined): boolean {
    const above = item?.previousElementSibling;
    const isNamedSo = item?.matches('[class*=loading i], [class*=loader i]') && item.className !== above?.className;
    const isOneCell =
      item?.matches('tr:has(> [colspan]:only-child)') && item.querySelector(`${SPINNER}, [class*=spin i]`);
    return showsLoading(item, !isNamedSo && !isOneCell);
  }

  function boxesAround(box: Element): Element[] {
    const found: Element[] = [];
    tree.closest(box, (each) => found.push(each) < 0);
    return found;
  }

  function isLoading({ box, items, notice }: Collection): boolean {
    if (box.closest('[aria-busy=true]') || box.querySelector(':scope > [aria-busy=true]')) return true;
    const beside = boxesAround(box)
      .slice(0, MAX_WRAPPERS)
      .flatMap((each) => [each.previousElementSibling, each.nextElementSibling]);
    const last = items.at(-1);
    const mayBeData = (each: Element): boolean =>
      each.contains(last ?? null) ||
      (last !== undefined &&
        box.contains(each) &&
        each.localName === last.localName &&
        each.className === last.className);
    return [notice, last, box.lastElementChild, ...beside].some((each) => each && showsLoading(each, mayBeData(each)));
  }

  /** `aria-rowcount` includes headers and footers, of which a grid may draw some apart from its rows. */
  function leastRowsOf({ box, items, headers = [], footers = [] }: Collection): number {
    const ofGrid = Number(box.ariaRowCount) - Math.max(1, headers.length) - Math.max(1, footers.length);
    return Math.max(0, ofGrid || 0, Number(items[0]?.ariaSetSize) || 0);
  }

  /** Whether an address is that of this page, but for a page number that is `step` higher. */
  function isPageAddress(href: string, step: number): boolean {
    const PAGE_NUMBER = /[?&/](?:p|pg|page|paged|seite|pagina|page_?(?:no|num|number))[=/-](\d+)\/?/i;
    const numberIn = (address: string): number => Number(PAGE_NUMBER.exec(address)?.[1] ?? 1);
    const pathOf = (address: string): string => address.replace(PAGE_NUMBER, '').replace(/\/?([?&#].*)?$/, '');
    return numberIn(href) === numberIn(location.href) + step && pathOf(href) === pathOf(location.href);
  }

  /** Whether a number is the link `step` away from the current page's own, which is plain text or disabled. */
  function adjoinsPlainNumber(control: Element, step: number): boolean {
    const text = control.textContent.trim();
    if (!/^\d{1,4}$/.test(text)) return false;
    const side = step > 0 ? 'previousSibling' : 'nextSibling';
    let own = (control.parentElement?.textContent.trim() === text ? control.parentElement : control)[side];
    while (own && !/\d/.test(own.textContent ?? '')) own = own[side];
    const LIVE = 'a[href], button:enabled';
    const isLive = own instanceof Element && (own.matches(LIVE) || own.querySelector(LIVE) !== null);
    const words = own?.textContent ?? '';
    const number = step > 0 ? /(\d+)\P{L}*$/u.exec(words.slice(-10)) : /^[^\p{L}\d]*(\d+)/u.exec(words);
    return !isLive && Number(number?.[1]) === Number(text) - step;
  }

  /** Finds the controls that lead to later or earlier rows by their markup, which is the same in every language. */
  function findPagerControls({ box, items }: Collection, step: 1 | -1): Element[] {
    const [rel, NAME, ARROW, ICON] =
      step > 0
        ? [
            'next',
            /(^|[\s_-])(next|(load|show)[_-]?more)($|[\s_-])/,
            /[›»→>]$/,
            /(chevron|arrow|angle|caret)-right|next/,
          ]
        : ['prev', /(^|[\s_-])prev(ious)?($|[\s_-])/, /^[‹«←<]/, /(chevron|arrow|angle|caret)-left|prev/];
    const PAGER = '[class*=pagin i], [class*=pager i]';
    const rows = new Set(items);
    const namesOf = (each: Element | null): string =>
      ['class', 'id', 'data-testid']
        .map((name) => each?.getAttribute(name) ?? '')
        .join(' ')
        .replace(/([a-z])([A-Z])/g, '$1-$2')
        .toLowerCase();
    const leadsOn = (each: Element): boolean =>
      each.matches(`[rel~=${rel}]`) ||
      (each instanceof HTMLAnchorElement && isPageAddress(each.href, step)) ||
      [each, each.closest('li')].some((named) => NAME.test(namesOf(named))) ||
      (each.closest(PAGER) !== null &&
        (ARROW.test(each.textContent.trim()) || [...each.children].some((icon) => ICON.test(namesOf(icon))))) ||
      adjoinsPlainNumber(each, step);
    const isApart = (each: Element): boolean =>
      !tree.closest(each, (outer) => rows.has(outer)) && (each.closest(ELSEWHERE)?.contains(box) ?? true);
    return [...tree.everyElement()].filter((each) => each.matches(CONTROLS) && isApart(each) && leadsOn(each));
  }

  /** Finds the few controls that stand under the rows, where a pager of any language would. */
  function findControlsUnder({ box, items }: Collection): Element[] {
    const rows = boxesAround(items.at(-1) ?? box);
    const holders = rows.slice(0, rows.indexOf(box) + 1 + MAX_WRAPPERS);
    const following: Element[] = [];
    for (const holder of holders.filter((each) => !each.matches('html, body')))
      for (let each = holder.nextElementSibling; each; each = each.nextElementSibling) following.push(each);
    const controlsIn = (each: Element): Element[] =>
      (each.matches(CONTROLS) ? [each] : [...each.querySelectorAll(CONTROLS)]).filter(isSeen);
    const shown = following.filter((each) => isSeen(each) && (each.textContent.trim() || controlsIn(each).length > 0));
    // A line or two of words, such as a count, may come first.
    const start = shown.findIndex((each) => controlsIn(each).length > 0);
    const first = shown[start];
    const isLong = (each: Element): boolean => each.textContent.trim().length > 4 * MAX_CAPTION_CHARS;
    if (!first || start > 2 || shown.slice(0, start + 1).some(isLong)) return [];
    const rest = shown.slice(start);
    const end = rest.findIndex((each) => !each.matches(CONTROLS));
    const controls = end === 0 ? controlsIn(first) : rest.slice(0, end < 0 ? undefined : end);
    const staysHere = (each: Element): boolean => {
      if (each instanceof HTMLAnchorElement) return !/^http/.test(each.href) || each.pathname === location.pathname;
      const sends = each.matches('[type=submit], button:not([type])') && each.closest('form:has(:read-write)');
      return !sends && !each.matches('select, input:not([type=button], [type=submit])');
    };
    return controls.length <= MAX_CONTROLS_UNDER && !first.matches(ELSEWHERE) ? controls.filter(staysHere) : [];
  }

  function linesOf(node: Node): string[] {
    const isShown = node instanceof HTMLElement && node.checkVisibility();
    // biome-ignore lint/performance/useDomNodeTextContent: hidden text must not count
    const text = isShown ? node.innerText : node instanceof Text ? node.data : '';
    return text.split('\n').flatMap((line) => line.replace(/\s+/g, ' ').trim() || []);
  }

  /** With no collection, as when a message has taken its place, the whole page is read. */
  function readAround(collection: Collection | undefined): AroundRows {
    if (!collection) return { lines: linesOf(document.body).slice(0, MAX_LINES) };
    const { box, items, notice, footers = [], rowCells } = collection;
    const rows = new Set<Node>(items);
    const inside = collection.headers || rowCells ? [] : [...box.childNodes].filter((each) => !rows.has(each));
    const boxes = boxesAround(box);
    const outside = boxes.flatMap((each) => [...(each.parentNode?.childNodes ?? [])].filter((node) => node !== each));
    const near = [notice ?? [], footers, inside, outside].flat();
    const marked = near.flatMap((each) => (each instanceof Element ? [...each.querySelectorAll(CURRENT)] : []));
    const current = marked.find((each) => /^\d+$/.test(each.textContent.trim()) && isSeen(each));
    return { lines: near.flatMap(linesOf).slice(0, MAX_LINES), currentPage: current && Number(current.textContent) };
  }

  return { saysLoading, isLoading, leastRowsOf, findPagerControls, findControlsUnder, readAround, boxesAround };
}
