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
  /** Whether the name comes from an id, a file or a class, and is not words that a person sees. */
  isNameGuessed?: true;
  /** Whether the name comes from words beside the element, which the page's text holds too. */
  isNameBorrowed?: true;
  /** Whether a group has a label of its own, so that its name is not just the start of its content. */
  isLabelled?: true;
  value?: string;
  /** Words such as `checked`, and pairs such as `max=10`. */
  states?: string[];
  /** The first line of a name that has several, such as an option's title above its description. */
  lead?: string;
  /** The visible text, if it differs from the name. */
  text?: string;
  /** The address of a link, an image or an embedded document. */
  href?: string;
  /** Whether only a search shows the element, as with an image that has no words of its own. */
  isDetail?: true;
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
  /** Set for a table's row. Its cells are divided by U+001F, and may hold line breaks. */
  row?: 'header' | 'data';
  /** Whether the line has preformatted text, in which spaces and empty lines matter. */
  keepsSpaces?: true;
  /** How many lists the line's own list is nested in. */
  indent?: number;
  /** Whether the line is among the last rows of a skimmed reading, whose end moves as rows before it come and go. */
  isBeyond?: true;
  /** Whether the line is behind an open modal. */
  isCovered?: true;
}

/**
 * A box of the page, as a range of what was read, in which a character or an element counts one. Siblings that are made
 * alike share a group. A pane is a tall column beside others. An inner record comes before the one that holds it.
 */
export type PageRecord = [start: number, end: number, kind: 'item' | 'section' | 'pane' | 'box', group: number];

export interface Reading {
  title: string;
  origin: string;
  lines: PageLine[];
  records: PageRecord[];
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
  isCodeEditor: boolean;
  /** Whether the element is a slider or a stepper that the page draws itself. */
  isSlider: boolean;
  /** Whether the element is a `<select>` that is hidden behind a list which the page draws for it. */
  isHidden: boolean;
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

/** What became of typed text. `part` is cut short or filtered, and `suggesting` has a selected completion after it. */
export type InputAcceptance = 'taken' | 'reformatted' | 'emptied' | 'suggesting' | 'part' | 'different' | 'refused';

/** A typed value that the page changed when its field was left. */
export interface ChangedValue {
  /** Left out for a secret. */
  holds: string | undefined;
  /** Whether a click or a form was stopped, so that the value was not sent. */
  hasStopped: boolean;
  /** How long ago the value changed, if that was after a click that may have sent it. */
  lateForMs: number | undefined;
}

export interface SliderState {
  id: number;
  now: number | undefined;
  min: number | undefined;
  max: number | undefined;
  isFocused: boolean;
  isVertical: boolean;
  /** Whether the element is the whole track, and not only its handle. */
  isTrack: boolean;
  /** This is 0 for a stepper, which cannot be dragged. */
  trackPx: number;
}

/** Why an element cannot be used now. `by` names what covers it. */
export interface Obstacle {
  obstacle: 'gone' | 'hidden' | 'clipped' | 'disabled' | 'readonly' | 'covered' | 'moving' | 'unfocusable';
  by?: { role: string; name: string };
  /** Whether the cover looks like the element's own styling: a neighbour of about its size, and not a banner. */
  isOwnStyling?: boolean;
  /** Where the cover is, if that is known in the tab's coordinates. */
  at?: Point;
}

/** What an input has led to, as far as one document can tell. */
export interface Outcome {
  hasChanged: boolean;
  /** How far the page, or a box that fills most of the screen, has moved. */
  scrolled: Point | undefined;
  /** How far our aiming moved such a box, if it has no scroll bar with which to move it back. */
  shifted: Point | undefined;
}

export interface TickState {
  state: 'checked' | 'unchecked' | 'mixed';
  isRadio: boolean;
}

export interface ListOption {
  id: number;
  label: string;
  value?: string | undefined;
  isDisabled: boolean;
  /** Whether the option is chosen in a list that takes several, where another click would take it back. */
  isTicked?: boolean;
}

export interface DrawnList {
  options: ListOption[];
  search?: Field | undefined;
  /** What the search box holds. */
  searched?: string | undefined;
}

/** After a click on an option, a list shows it or an `other`. If it shows neither, the page changed or `ignored` it. */
export type Choice = 'shown' | 'other' | 'unclear' | 'ignored';

/** A short text that has appeared on a page. */
export interface PageMessage {
  id: number;
  text: string;
  /** Whether its role or its class says that it is a message. */
  isMarked: boolean;
  /** Whether the text was put there, and not only restyled. */
  isNew: boolean;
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

/** Finds a table, a list or a set of cards again: by its element if that is still there, or else by its kind and place. */
export interface CollectionKey {
  kind: string;
  place: number;
  id?: number | undefined;
  /** Set once it is scrolled sideways, which may change its headers and so its kind. */
  isWide?: boolean;
}

/** Where the drawn columns of a table stand in the box that scrolls it sideways. */
export interface DrawnColumns {
  /** By column number. A pinned column's place is before or after all others, and stays the same. */
  places: Record<string, { place: number; isPinned: boolean; isBlank: boolean }>;
  /** Whether there is room to scroll to where no column with content is drawn. */
  hasRoom: boolean;
  /** Whether a part of the view still waits for its columns. */
  hasGap: boolean;
  /** Whether the markup gives each cell's column number. */
  isNumbered: boolean;
  /** Whether the grid has a box of its own that would scroll if it had more columns. */
  canScroll: boolean;
}

export interface DrawnRow {
  /** The texts by column number, or for a card by where they are in it. A key that begins with "=" is also a title. */
  cells: Record<string, string>;
  /** How far down the whole list the row is, in pixels. */
  top: number;
  /** The row's number, if the page gives one. */
  index?: number;
  /** Whether it only names the group of the rows that follow. */
  isHeading?: boolean;
}

/** What a page shows around a collection. */
export interface AroundRows {
  /** The nearest come first. */
  lines: string[];
  /** The number that a pager marks as current. */
  currentPage?: number | undefined;
}

/** The rows of a collection that are drawn at one moment. */
export interface DrawnRows {
  id: number;
  titles: Record<string, string>;
  rows: DrawnRow[];
  /** How many columns the page says that there are, or 0. */
  columnCount: number;
  /** Absent for a list, for cards and for a table with no rows. */
  columns?: DrawnColumns | undefined;
  /** The fewest rows that the page's markup says there are, or 0. */
  leastRows: number;
  /** How many rows are drawn, of which `rows` may hold fewer. */
  drawnCount: number;
  /** The id of the first row's element, which tells rows that were drawn anew from rows that stayed. */
  firstId: number | undefined;
  /** The cells of the rows under the data, such as totals. */
  footers: string[][];
  isLoading: boolean;
}
