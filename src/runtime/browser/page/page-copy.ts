/**
 * Writes a document as HTML that shows the same without its scripts: with what its fields hold, its canvases as images,
 * the style rules that scripts added, its open shadow roots and its frames of the same origin.
 */
export function copyPage(page: Document = document): string {
  const LEFT_OUT = /^(script|noscript|template|meta|base|embed)$/;
  const EMPTY = /^(area|br|col|hr|img|input|link|source|track|wbr)$/;
  // `printCopy` replaces this with a rule that hides what fields hold, where they may hold a secret.
  const FIELD_STYLE = '<style>.fields-are-shown{}</style>';
  const asText = (text: string): string => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const rulesOf = (sheet: CSSStyleSheet | null): string =>
    [...(sheet?.cssRules ?? [])].map(({ cssText }) => cssText.replaceAll('<', '\\3c ')).join('\n');

  function pictureOf(source: HTMLCanvasElement | HTMLImageElement): string | undefined {
    const [width, height] =
      'naturalWidth' in source ? [source.naturalWidth, source.naturalHeight] : [source.width, source.height];
    try {
      const canvas = Object.assign(page.createElement('canvas'), { width, height });
      canvas.getContext('2d')?.drawImage(source, 0, 0);
      return canvas.toDataURL();
    } catch {
      // A canvas that is empty, or that holds another site's picture, cannot be read.
      return undefined;
    }
  }

  /** Returns the attributes that differ from the element's own. One that is undefined is removed. */
  function stateOf(element: Element): Record<string, string | undefined> {
    const { localName: tag } = element;
    const flag = (isSet: boolean) => (isSet ? '' : undefined);
    if (tag === 'option') return { selected: flag((element as HTMLOptionElement).selected) };
    if (tag === 'input') {
      const { type, value, checked } = element as HTMLInputElement;
      return { checked: flag(checked), value: type === 'password' ? value && '********' : value };
    }
    if (tag === 'canvas' || (tag === 'img' && (element as HTMLImageElement).currentSrc.startsWith('blob:'))) {
      return { src: pictureOf(element as HTMLCanvasElement), srcset: undefined, loading: undefined };
    }
    const inner = tag === 'iframe' && (element as HTMLIFrameElement).contentDocument;
    return { loading: undefined, ...(inner && { src: undefined, srcdoc: copyDocument(inner) }) };
  }

  function copyChildren(parent: ParentNode): string {
    return [...parent.childNodes].map(copyNode).join('');
  }

  function addedStyles(root: Document | ShadowRoot): string {
    return FIELD_STYLE + root.adoptedStyleSheets.map((sheet) => `<style>${rulesOf(sheet)}</style>`).join('');
  }

  function contentOf(element: Element): string {
    const { localName: tag, shadowRoot } = element;
    if (tag === 'style') return rulesOf((element as HTMLStyleElement).sheet);
    if (tag === 'textarea') return `\n${asText((element as HTMLTextAreaElement).value)}`;
    const shadow =
      shadowRoot && `<template shadowrootmode="open">${copyChildren(shadowRoot)}${addedStyles(shadowRoot)}</template>`;
    return (shadow ?? '') + copyChildren(element);
  }

  function copyNode(node: Node): string {
    if (node.nodeType === Node.TEXT_NODE) return asText(node.nodeValue ?? '');
    const element = node as Element;
    if (node.nodeType !== Node.ELEMENT_NODE || LEFT_OUT.test(element.localName)) return '';
    const tag = element.localName === 'canvas' ? 'img' : element.localName;
    const own = Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value]));
    const attributes = Object.entries({ ...own, ...stateOf(element) })
      .map(([name, value]) => (value === undefined ? '' : ` ${name}="${asText(value)}"`))
      .join('');
    return `<${tag}${attributes}>${EMPTY.test(tag) ? '' : `${contentOf(element)}</${tag}>`}`;
  }

  function copyDocument(each: Document): string {
    const doctype = each.compatMode === 'CSS1Compat' ? '<!doctype html>' : '';
    return `${doctype}<base href="${asText(each.baseURI)}">${copyChildren(each)}${addedStyles(each)}`;
  }

  return copyDocument(page);
}
