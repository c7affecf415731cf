import { createActivity } from './activity.ts';
import { createAim } from './aim.ts';
import { createAlerts } from './alerts.ts';
import { createChanges } from './changes.ts';
import { createClipboard } from './clipboard.ts';
import { createClipping } from './clipping.ts';
import { queueDownloads } from './download-queue.ts';
import { createDrawnLists } from './drawn-lists.ts';
import { createEditorInput } from './editor-input.ts';
import { createEditors } from './editors.ts';
import { createFields } from './fields.ts';
import { createInputAcceptance } from './input-acceptance.ts';
import { createLooks } from './looks.ts';
import { createMessages } from './messages.ts';
import { createNames } from './names.ts';
import { PICKERS_SCRIPT, type Pickers } from './pickers/pickers.ts';
import { READING_PARTS } from './reading-kit.ts';
import { keepPasswordsDotted } from './revealed-passwords.ts';
import { compareValues } from './same-value.ts';
import { createSliders } from './sliders.ts';
import { createSuccessors } from './successors.ts';
import { createTicks } from './ticks.ts';
import { createTree } from './tree.ts';
import { createTypedValues } from './typed-values.ts';

/*
 * The functions of this folder run inside pages, in a world that the page's own scripts cannot reach. They travel as
 * their own source text, so each may use only its arguments and the browser's globals, and import only types.
 */

const parts = {
  createTree,
  createLooks,
  createNames,
  createEditors,
  createFields,
  createSuccessors,
  compareValues,
  createInputAcceptance,
  createTypedValues,
  ...READING_PARTS,
  createEditorInput,
  createSliders,
  createClipping,
  createAim,
  createTicks,
  createChanges,
  createDrawnLists,
  createMessages,
  createAlerts,
  createActivity,
  createClipboard,
};

function assemble(create: typeof parts) {
  const tree = create.createTree();
  const looks = create.createLooks();
  const names = create.createNames(tree, looks);
  const editors = create.createEditors(tree);
  const fields = create.createFields(tree, names, editors);
  const { addListening, ...reader } = create.assembleReader(create, { tree, looks, names, fields });
  const successors = create.createSuccessors(tree, names);
  const clipping = create.createClipping(tree);
  return {
    ...reader,
    ...create.createInputAcceptance(tree, fields, successors, create.compareValues),
    ...create.createTypedValues(tree, fields, successors, create.compareValues),
    ...create.createEditorInput(tree, names, fields, editors),
    ...create.createSliders(tree, fields, successors),
    ...create.createAim(tree, names, fields, clipping),
    ...create.createTicks(tree, successors),
    ...create.createChanges(tree, clipping),
    ...create.createDrawnLists(tree, names, fields, successors),
    ...create.createMessages(tree, names),
    ...create.createAlerts(tree, names),
    ...create.createActivity(),
    ...create.createClipboard(tree),
    ...fields.api,
    element: tree.byId,
    /** Returns the focused element, if it may have a shadow root that is not known yet. */
    focusHolders: (): Element[] =>
      [tree.focused() ?? []].flat().filter((each) => tree.canHost(each) && !tree.shadowOf(each)),
    /** Receives the nodes that only CDP can find: closed shadow roots, and elements with mouse listeners. */
    learn(...nodes: Node[]): void {
      const pickers: Pickers | undefined = Reflect.get(globalThis, Symbol.for('pickers'));
      for (const node of nodes) {
        if (node instanceof Element) addListening(node);
        if (!(node instanceof ShadowRoot)) continue;
        tree.addClosedRoot(node);
        pickers?.adopt(node);
      }
    },
  };
}

export type Kit = ReturnType<typeof assemble>;

const partSources = Object.entries(parts).map(([name, create]) => `${name}: ${create}`);

export const WORLD_NAME = 'agent-computer';
export const KIT_SCRIPT = `globalThis[Symbol.for('kit')] ??= (${assemble})({ ${partSources.join(', ')} })`;
export const NEW_DOCUMENT_SCRIPT = `(${queueDownloads})(); (${keepPasswordsDotted})(); ${PICKERS_SCRIPT}`;
