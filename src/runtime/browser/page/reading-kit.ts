import { createClickables } from './clickables.ts';
import { createCollections } from './collections.ts';
import { createContexts } from './context.ts';
import { createElements } from './elements.ts';
import type { Fields } from './fields.ts';
import { createGrids } from './grids.ts';
import { createGrowth } from './growth.ts';
import { createGuessedNames } from './guessed-names.ts';
import { createHoverRules } from './hover-rules.ts';
import { createLayers } from './layers.ts';
import { createLineWriter } from './line-writer.ts';
import { createListMarkers } from './list-markers.ts';
import { createListing } from './listing.ts';
import type { Looks } from './looks.ts';
import type { Names } from './names.ts';
import { createReader } from './reader.ts';
import { createRecordWriter } from './records.ts';
import { createRowColumns } from './row-columns.ts';
import { createRowReader } from './row-reader.ts';
import { createRowStatus } from './row-status.ts';
import { createStates } from './states.ts';
import { createTables } from './tables.ts';
import type { Tree } from './tree.ts';

const parts = {
  createGrids,
  createListMarkers,
  createHoverRules,
  createGuessedNames,
  createStates,
  createElements,
  createClickables,
  createContexts,
  createLineWriter,
  createRecordWriter,
  createListing,
  createLayers,
  createReader,
  createGrowth,
  createRowStatus,
  createTables,
  createCollections,
  createRowColumns,
  createRowReader,
};

function assembleReader(create: typeof parts, basics: { tree: Tree; looks: Looks; names: Names; fields: Fields }) {
  const { tree, looks, names, fields } = basics;
  const grids = create.createGrids(tree);
  const hoverRules = create.createHoverRules();
  const states = create.createStates(names, fields, hoverRules);
  const elements = create.createElements(tree, names, create.createGuessedNames(tree, names, grids), fields, states);
  const clickables = create.createClickables(tree, names);
  const contexts = create.createContexts(looks, hoverRules);
  const writer = create.createLineWriter(looks);
  const shared = { ...basics, grids, hoverRules, states, elements, clickables, contexts, writer };
  const reader = create.createReader({
    ...shared,
    markers: create.createListMarkers(),
    records: create.createRecordWriter(),
    listing: create.createListing(shared),
    layers: create.createLayers(tree),
  });
  const status = create.createRowStatus(tree);
  const collections = create.createCollections(tree, grids, create.createTables(grids, status), status);
  const rowReader = create.createRowReader({
    ...shared,
    collections,
    status,
    growth: create.createGrowth(),
    columns: create.createRowColumns(status),
  });
  return { ...reader, ...rowReader, addListening: clickables.addListening, learnHovering: clickables.learnHovering };
}

/** The parts of the kit that read a page. */
export const READING_PARTS = { ...parts, assembleReader };
