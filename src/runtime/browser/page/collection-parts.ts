export interface PlacedCell {
  cell: Element;
  column: number;
  span: number;
}

/** A table, a list or a set of cards. Its `kind` is the same on each of its pages. */
export interface Collection {
  box: Element;
  items: Element[];
  /** A table's header rows. Absent for a list or for cards. */
  headers?: Element[];
  /** The items that only name the group of those that follow. */
  headings?: Set<Element>;
  footers?: Element[];
  /** A message that stands where a row would, such as "Loading…". */
  notice?: Element | undefined;
  isStyled?: boolean;
  /** Where rows have no elements of their own, each is known by its first cell. */
  rowCells?: Map<Element, PlacedCell[]>;
  kind: string;
}
