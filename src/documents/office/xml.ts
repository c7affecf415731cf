import { SaxesParser } from 'saxes';
import { unreadable } from '../limits.ts';

const MAX_DEPTH = 200;

/** Names have no prefix, because programs choose their own prefixes for the same namespaces. */
export interface XmlElement {
  name: string;
  attributes: Record<string, string | undefined>;
  children: XmlElement[];
  text: string;
}

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Builds only the outermost elements with these names, one at a time, so that a large part is never held whole. */
export function createElementParser(names: string[], visit: (element: XmlElement) => void): SaxesParser {
  const parser = new SaxesParser();
  const open: XmlElement[] = [];
  const addText = (text: string): void => {
    const element = open.at(-1);
    if (element) element.text += text;
  };
  parser.on('opentag', (tag) => {
    const name = localName(tag.name);
    if (open.length === 0 && !names.includes(name)) return;
    if (open.length >= MAX_DEPTH) throw unreadable(`its parts are nested more than ${MAX_DEPTH} deep`);
    const element: XmlElement = { name, attributes: {}, children: [], text: '' };
    for (const key in tag.attributes) element.attributes[localName(key)] = tag.attributes[key];
    open.at(-1)?.children.push(element);
    open.push(element);
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => {
    const element = open.pop();
    if (element && open.length === 0) visit(element);
  });
  return parser;
}

/** Follows a path of names down from an element. */
export function child(element: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return path.reduce((parent, name) => parent?.children.find((each) => each.name === name), element);
}

export function childrenNamed(element: XmlElement | undefined, name: string): XmlElement[] {
  return element?.children.filter((each) => each.name === name) ?? [];
}

/** Word keeps a property in the `val` attribute of an element of its own. */
export function property(element: XmlElement | undefined, ...path: string[]): string | undefined {
  return child(element, ...path)?.attributes.val;
}

export const isTrue = (value: string | undefined): boolean => value === '1' || value === 'true' || value === 'on';

/** A switch of Word's is on when its element is there, unless its value says otherwise. */
export const isOn = (element: XmlElement | undefined): boolean =>
  element !== undefined && isTrue(element.attributes.val ?? '1');
