/** Our code in a page returns these types. Their text is the page's own, and is not scrubbed yet. */

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface PageElement {
  /** The id is unique within the element's document. */
  id: number;
  role: string;
  name: string;
  value?: string;
  /** Words such as `checked`, and pairs such as `max=10`. */
  states?: string[];
  /** The visible text, if it differs from the name. */
  text?: string;
  href?: string;
  options?: string[];
  /** The box is given only for an element that must be used by coordinates. */
  box?: Box;
}

export type ScreenRegion = 'above' | 'screen' | 'below';

export interface PageLine {
  parts: (string | PageElement)[];
  region: ScreenRegion;
  /** Whether the line is in a menu, a footer or a side bar, which text mode leaves out. */
  isBoilerplate?: true;
}

export interface Reading {
  title: string;
  lines: PageLine[];
  scroll: { top: number; height: number };
  /** How many elements may host a closed shadow root. Only CDP can tell whether they do. */
  suspects: number;
  isCutShort: boolean;
  /** Whether rows and list items far below the screen were skipped. */
  isSkimmed: boolean;
}

export interface Field {
  id: number;
  kind: 'line' | 'lines' | 'picker' | 'select' | 'file' | 'frame' | 'other';
  /** Whether the element is a rich-text editor. */
  isEditor: boolean;
  isPassword: boolean;
  holdsSecret: boolean;
  /** Whether a click on the element may reveal a field, though it is not one itself. */
  mayOpen: boolean;
  /** Whether a click on the element may show options. */
  mayList: boolean;
  /** Whether the element handles keys without being a field, as a canvas or a terminal does. */
  takesKeys: boolean;
  host: string;
}

/** What became of typed text. `changed` is re-formatted or completed, and `part` is cut short or filtered. */
export type InputAcceptance = 'taken' | 'changed' | 'emptied' | 'part' | 'refused';

/** Why an element cannot be used now. `by` names what covers it. */
export interface Obstacle {
  obstacle: 'gone' | 'hidden' | 'disabled' | 'readonly' | 'covered' | 'moving' | 'unfocusable';
  by?: { role: string; name: string };
  /** Whether the cover looks like the element's own styling: a neighbour of about its size, and not a banner. */
  isOwnStyling?: boolean;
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
