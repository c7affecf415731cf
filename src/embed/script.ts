// This is the entry of /embed.js, which must run both as a classic script and as a module.
import { defineWith } from './element/agent-session.ts';
import { mayInstruct, type Panel } from './element/panel.ts';
import { server } from './own-origin.ts';
import type * as InputModule from './person-parts.ts';

const SCENE_TAGS = ['agent-3d', 'agent-stage'];

/** The scene is many times this script's size, so it is fetched only for a page that shows one. */
function loadSceneWhenUsed(): void {
  const users = SCENE_TAGS.map((tag) => document.getElementsByTagName(tag));
  const observer = new MutationObserver(look);
  function look(): void {
    if (users.every((found) => found.length === 0)) return;
    observer.disconnect();
    void import(/* @vite-ignore */ `${server}/scene/elements.js`);
  }
  observer.observe(document, { childList: true, subtree: true });
  look();
}

// Most visitors only watch, so the code for a person's input is fetched only for one who may take over.
const loadInput = (): Promise<typeof InputModule> => import(/* @vite-ignore */ `${server}/embed-input.js`);
addEventListener('session:state', ({ detail: { session, phase } }) => {
  // A failure is shown if the visitor does take over.
  if (phase === 'live' && session?.access !== 'watch') loadInput().catch(console.debug);
});

/** Holds a panel's place, and makes the panel once it is wanted. */
function loadPanel(isWanted: () => unknown, create: (input: typeof InputModule) => Panel): Panel {
  const node = document.createElement('div');
  node.hidden = true;
  let loading: Promise<Panel> | undefined;
  function update(): void {
    if (!loading && !isWanted()) return;
    loading ??= loadInput().then((input) => {
      const panel = create(input);
      node.replaceWith(panel.node);
      return panel;
    });
    // The capture of input loads the same module, and reports a failure.
    loading.then((panel) => panel.update(), console.debug);
  }
  return { node, update };
}

defineWith({
  server,
  createPrompts: (context, focusScreen) =>
    loadPanel(
      () => context.view.takeover.page,
      (input) => input.createPrompts(context, focusScreen),
    ),
  createReplyForm: (context) =>
    loadPanel(
      () => context.view.state.session?.needsHuman && context.view.state.session.access !== 'watch',
      (input) => input.createReplyForm(context),
    ),
  createInstructForm: (context) =>
    loadPanel(
      () => mayInstruct(context.view.state),
      (input) => input.createInstructForm(context),
    ),
  captureInput(element, takeover, options) {
    const capture = loadInput().then(
      (input) => input.captureInput(element, takeover, options),
      () => {
        takeover.release();
        takeover.report({ code: 'unreachable', message: 'The controls could not be loaded. Reload the page.' });
      },
    );
    return { focus: () => capture.then((made) => made?.focus()), close: () => capture.then((made) => made?.close()) };
  },
});
loadSceneWhenUsed();
