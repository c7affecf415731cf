export type ListMarkers = ReturnType<typeof createListMarkers>;

/** Works out the numbers that the browser draws beside list items, which are in no element's text. */
export function createListMarkers() {
  const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };
  const BULLETS = /^(none|disc|circle|square|disclosure-|")/;
  let latest = new WeakMap<Element, number>();

  function toRoman(number: number): string {
    let rest = number;
    const numerals = Object.entries(ROMAN).map(([numeral, value]) => {
      const times = Math.floor(rest / value);
      rest -= times * value;
      return numeral.repeat(times);
    });
    return numerals.join('');
  }

  function toLetters(number: number): string {
    return number < 1 ? '' : toLetters(Math.floor((number - 1) / 26)) + String.fromCharCode(97 + ((number - 1) % 26));
  }

  function spell(number: number, type: string): string {
    const isSpellable = number > 0 && number < 4000;
    if (!isSpellable || !/roman|alpha|latin/.test(type)) return String(number);
    const letters = type.includes('roman') ? toRoman(number) : toLetters(number);
    return type.startsWith('upper') ? letters.toUpperCase() : letters;
  }

  function numberOf(item: Element, list: Element): number {
    const ordered = list instanceof HTMLOListElement ? list : undefined;
    const step = ordered?.reversed ? -1 : 1;
    const first = ordered?.reversed && !ordered.hasAttribute('start') ? list.childElementCount : (ordered?.start ?? 1);
    const given = Number.parseInt(item.getAttribute('value') ?? '', 10);
    const number = Number.isNaN(given) ? (latest.get(list) ?? first - step) + step : given;
    latest.set(list, number);
    return number;
  }

  /** Returns a number such as "3. ", "" for a bullet, or undefined for an item with no marker. Call it in order. */
  function markerOf(item: Element, { listStyleType }: CSSStyleDeclaration): string | undefined {
    const list = item.parentElement;
    if (!list) return undefined;
    if (!BULLETS.test(listStyleType)) return `${spell(numberOf(item, list), listStyleType)}. `;
    const drawn = list.localName === 'ol' ? getComputedStyle(item, '::before').content : '';
    if (drawn.includes('counter'))
      return `${spell(numberOf(item, list), /(upper|lower)-\w+/.exec(drawn)?.[0] ?? '')}. `;
    return listStyleType === 'none' ? undefined : '';
  }

  return {
    markerOf,
    forget(): void {
      latest = new WeakMap();
    },
  };
}
