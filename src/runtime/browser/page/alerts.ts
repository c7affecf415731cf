import type { Names } from './names.ts';
import type { Tree } from './tree.ts';

export interface ShownAlert {
  text: string;
  /** What its markup or colour says. Its words are judged on the server. */
  tone: 'error' | 'validation' | 'success' | 'plain';
}

/** Finds the messages that a page shows now: banners, toasts and what it says about its fields. */
export function createAlerts(tree: Tree, names: Names) {
  const MAX_SCANNED = 50_000;
  const MAX_ALERTS = 30;
  const MAX_ELEMENTS = 150;
  const MAX_CHARS = 20_000;
  const MARKED = `[role=alert], [role=alertdialog], [role=status], [aria-live=polite], [aria-live=assertive], output,
    [class*=toast i], [class*=snack i], [class*=alert i], [class*=notice i], [class*=notification i], [class*=flash i],
    [class*=error i], [class*=invalid i], [class*=success i], [class*=danger i], [id*=error i],
    .message, .msg, #message, #msg, #status`;
  const NO_MESSAGE = 'a, button, input, select, textarea, label, th, [role=button], [contenteditable]';
  const ERROR = /error|danger|invalid|fail|negative|critical|destructive/i;
  const SUCCESS = /success|updated|positive/i;

  function isRed(colour: string): boolean {
    const [red = 0, green = 0, blue = 0] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
    return red > 150 && green < red * 0.4 && blue < red * 0.5;
  }

  function toneOf(element: Element): ShownAlert['tone'] {
    const marks = ['class', 'id', 'data-type'].map((name) => element.getAttribute(name) ?? '').join(' ');
    const [isError, isSuccess] = [ERROR.test(marks), SUCCESS.test(marks)];
    // WordPress marks "Settings saved." as both.
    if (isError !== isSuccess) return isError ? 'error' : 'success';
    return isRed(getComputedStyle(element).color) ? 'error' : 'plain';
  }

  function isMessage(element: Element): boolean {
    if (element.closest(NO_MESSAGE) || element.getElementsByTagName('*').item(MAX_ELEMENTS)) return false;
    if (element.querySelector('input:not([type=hidden]), select, textarea')) return false;
    // A red badge in a list's row is that record's state.
    const isInRow = element.closest('tr, [role=row]') !== null && element.closest('form, [role=alert]') === null;
    const { right, width, height } = element.getBoundingClientRect();
    return !isInRow && right > 0 && width > 1 && height > 1;
  }

  function objectionTo(element: Element): ShownAlert | undefined {
    if (!element.matches('input, select, textarea, [role]')) return undefined;
    const field = element as HTMLInputElement;
    const [caption] = field.labels ?? [];
    const label = (caption && names.seenTextOf(caption)) || element.getAttribute('aria-label') || 'A field';
    if (element.matches(':user-invalid') && field.form?.noValidate === false)
      return { text: `${label}: ${field.validationMessage}`, tone: 'validation' };
    return element.matches('[aria-invalid=true]')
      ? { text: `${label} is marked as invalid`, tone: 'error' }
      : undefined;
  }

  function readAlerts(): ShownAlert[] {
    const found = new Map<Element, ShownAlert>();
    const objections: ShownAlert[] = [];
    let scanned = 0;
    for (const element of tree.everyElement()) {
      if (++scanned > MAX_SCANNED || found.size >= MAX_ALERTS) break;
      const objection = objectionTo(element);
      if (!objection && !(element.matches(MARKED) && isMessage(element))) continue;
      if (!element.checkVisibility({ visibilityProperty: true })) continue;
      if (objection) objections.push(objection);
      const text = objection ? '' : names.seenTextOf(element);
      if (!/\p{L}/u.test(text) || text.length > MAX_CHARS) continue;
      const tone = toneOf(element);
      const outer = [...found.keys()].find((other) => other.contains(element));
      // A plain box around toned messages is only their container.
      if (outer && (found.get(outer)?.tone !== 'plain' || tone === 'plain')) continue;
      if (outer) found.delete(outer);
      found.set(element, { text, tone });
    }
    return [...found.values(), ...objections.slice(0, MAX_ALERTS)];
  }

  return { readAlerts };
}
