/** What code in a page hands to the runtime. All of it is a page's own text, and none of it is scrubbed yet. */

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface PageElement {
  /** Unique in its document. */
  id: number;
  role: string;
  name: string;
  value?: string;
  /** Words such as `checked`, and pairs such as `max=10`. */
  states?: string[];
  /** What it shows, where that is not its name. */
  text?: string;
  href?: string;
  options?: string[];
  /** For what can only be used by coordinates. */
  box?: Box;
}

export type ScreenRegion = 'above' | 'screen' | 'below';

export interface PageLine {
  parts: (string | PageElement)[];
  place: ScreenRegion;
  /** Menus, footers and side bars, which the readable text leaves out. */
  isFurniture?: true;
}

export interface Reading {
  title: string;
  lines: PageLine[];
  scroll: { top: number; height: number };
  /** Elements that may hide a closed shadow root, which only the browser can tell. */
  suspects: number;
  isCutShort: boolean;
  /** Rows and list items far below the screen were passed over. */
  isSkimmed: boolean;
}

export interface Field {
  id: number;
  kind: 'line' | 'lines' | 'picker' | 'select' | 'file' | 'frame' | 'other';
  /** It is edited as rich text. */
  isEditor: boolean;
  isPassword: boolean;
  holdsSecret: boolean;
  /** It is no field, but a click on it may show one. */
  mayOpen: boolean;
  /** A click on it may show options. */
  mayList: boolean;
  /** It is no field, but handles keys itself, as a canvas or a terminal does. */
  takesKeys: boolean;
  host: string;
}

/** What became of typed text. `changed` is re-formatted or completed, and `part` is cut short or filtered. */
export type InputAcceptance = 'taken' | 'changed' | 'emptied' | 'part' | 'refused';

/** Why an element cannot be used now. `by` names what covers it. */
export interface Obstacle {
  obstacle: 'gone' | 'hidden' | 'disabled' | 'readonly' | 'covered' | 'moving' | 'unfocusable';
  by?: { role: string; name: string };
  /** The cover is a neighbour of about the element's size, and no banner or dialog. */
  isOwnDressing?: boolean;
  /** Where the cover is, if that is known in the tab's coordinates. */
  at?: Point;
}

/** What a page has done since it was last asked. */
export interface Activity {
  changes: number;
  timers: number;
  animationFrames: number;
  isAnimating: boolean;
  downloads: number;
  /** An address that only another program could open, as with `mailto:`. */
  handOff?: string | undefined;
}
