import { z } from 'zod';
import { clip } from '../base/text.ts';
import { type ActionDefinition, defineAction, PERSON_SUMMARY } from './action-definition.ts';
import type { Tier } from './computer-settings.ts';
import { FileName } from './fields.ts';

/** A target with this role takes whatever has its name. */
export const ANY_ROLE = 'any';

export const Target = z.strictObject({
  role: z.string().min(1).max(64).default(ANY_ROLE),
  name: z.string().max(1000),
  within: z.string().min(1).max(500).optional().describe('Words of its row, card, dialog or section'),
  nth: z.int().min(0).optional().describe('Which of several equal matches, from 0'),
});
export type Target = z.infer<typeof Target>;

export function targetInWords({ role, name, within }: Target): string {
  return `${role === ANY_ROLE ? '' : `${role} `}"${clip(name, 80)}"${within ? ` in "${clip(within, 80)}"` : ''}`;
}

export const MAX_ROWS = 50_000;

const Coordinate = z.number().min(0).max(20_000);
const Distance = z.number().min(-1_000_000).max(1_000_000);

const pointer = {
  ref: z.string().min(1).max(64).optional().describe('An element of the last observation'),
  target: Target.optional(),
  x: Coordinate.optional(),
  y: Coordinate.optional(),
};

const PointerFields = z.strictObject(pointer);
export type Pointer = z.infer<typeof PointerFields>;

export function hasPointer({ ref, target, x }: Pointer): boolean {
  return ref !== undefined || target !== undefined || x !== undefined;
}

function waysToPoint({ ref, target, x, y }: Pointer): number {
  if ((x === undefined) !== (y === undefined)) return Number.NaN;
  return [ref, target, x].filter((way) => way !== undefined).length;
}

const POINTER_HELP = { path: ['ref'], error: 'point with one of: ref, target, or both x and y' };
const pointsOnce = z.refine<Pointer>((value) => waysToPoint(value) === 1, POINTER_HELP);
const pointsAtMostOnce = z.refine<Pointer>((value) => waysToPoint(value) <= 1, POINTER_HELP);

export const Pointer = PointerFields.check(pointsOnce);

/** Returns "" if the pointer is empty. */
function pointerInWords({ target, ref, x, y }: Pointer): string {
  if (target) return targetInWords(target);
  return ref ?? (x === undefined ? '' : `(${Math.round(x)}, ${Math.round(y ?? 0)})`);
}

function withPointer(preposition: string, pointer: Pointer): string {
  return hasPointer(pointer) ? ` ${preposition} ${pointerInWords(pointer)}` : '';
}

const Modifier = z.enum(['Shift', 'Control', 'Alt', 'Meta']);

export const App = z.enum(['terminal', 'editor', 'files', 'browser']);
export type App = z.infer<typeof App>;

function action<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ type: z.literal(type), ...shape });
}

/** Every action. The API's schema, the model's and MCP's tools, playbooks and the command line all follow from this. */
const TABLE = [
  defineAction({
    schema: action('navigate', { url: z.string().trim().min(1).max(8192) }),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Open a URL.', onDesktop: "Open a URL in the desktop's browser, starting it if need be." },
    summarize: ({ url }) => `Go to ${clip(url, 200)}`,
    personSummary: PERSON_SUMMARY.navigation,
    isRepeatable: () => true,
  }),
  defineAction({
    schema: action('back', {}),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Go back a page.' },
    summarize: () => 'Go back',
    personSummary: PERSON_SUMMARY.navigation,
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('forward', {}),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Go forward a page.' },
    summarize: () => 'Go forward',
    personSummary: PERSON_SUMMARY.navigation,
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('reload', {}),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Reload the page.' },
    summarize: () => 'Reload the page',
    personSummary: PERSON_SUMMARY.navigation,
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('click', {
      ...pointer,
      button: z.enum(['left', 'middle', 'right']).optional(),
      count: z.int().min(1).max(3).optional(),
      modifiers: z.array(Modifier).max(4).optional().describe('Keys to hold'),
    }).check(pointsOnce),
    tiers: ['browser', 'desktop'],
    tool: {
      description: 'Click a button, link, checkbox or other element, wherever it is on the page.',
      onDesktop: 'Click a button, menu, link or other control of the active window.',
      fields: { offered: ['ref', 'target'], required: [] },
      fullForm: {
        name: 'mouse',
        description: 'A special click: at coordinates, with another button, with keys held, or a double click.',
      },
    },
    summarize(click) {
      const verb = click.button === 'right' ? 'Right-click' : click.count === 2 ? 'Double-click' : 'Click';
      const held = click.modifiers?.length ? ` with ${click.modifiers.join('+')}` : '';
      return `${verb} ${pointerInWords(click)}${held}`;
    },
    personSummary: PERSON_SUMMARY.mouse,
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('hover', pointer).check(pointsOnce),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Move the mouse over an element.' },
    summarize: (hover) => `Hover over ${pointerInWords(hover)}`,
    personSummary: null,
    isRepeatable: () => true,
    isPassive: true,
  }),
  defineAction({
    schema: action('type', { ...pointer, text: z.string().max(100_000) }).check(pointsAtMostOnce),
    tiers: ['browser', 'desktop'],
    tool: {
      description: 'Enter text into a textbox, replacing what it holds. With no ref or target, type at the focus.',
      onDesktop:
        'Enter text into a textbox, replacing what it holds. With no ref or target, type at the focus. A newline is Enter.',
      fields: { offered: ['ref', 'target', 'text'], required: ['text'] },
    },
    summarize: (typing) => `Type "${clip(typing.text, 80)}"${withPointer('into', typing)}`,
    personSummary: PERSON_SUMMARY.keyboard,
    // Typing into a field replaces its content, but a new line may submit its form.
    isRepeatable: ({ target, text }) => target !== undefined && !text.includes('\n'),
    setsValue: true,
  }),
  defineAction({
    schema: action('press', { keys: z.string().min(1).max(100).describe('Such as Enter or Control+A') }),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Press a key or a combination.' },
    summarize: ({ keys }) => `Press ${keys}`,
    personSummary: PERSON_SUMMARY.keyboard,
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('select', { ...pointer, values: z.array(z.string().max(1000)).max(200) }).check(pointsOnce),
    tiers: ['browser', 'desktop'],
    tool: {
      description:
        'Choose in any dropdown or list, also a custom or searchable one, without opening it first. Whole words of one label are enough.',
      fields: { offered: ['ref', 'target', 'values'], required: ['values'] },
    },
    summarize: (select) => `Select "${clip(select.values.join('", "'), 80)}" in ${pointerInWords(select)}`,
    personSummary: PERSON_SUMMARY.navigation,
    isRepeatable: () => true,
    setsValue: true,
  }),
  defineAction({
    schema: action('scroll', { ...pointer, dx: Distance.optional(), dy: Distance.optional() }).check(pointsAtMostOnce),
    tiers: ['browser', 'desktop'],
    tool: {
      description: 'Scroll the page or an element, in pixels.',
      onDesktop: 'Scroll the active window or an element, in pixels.',
    },
    summarize({ dx, dy, ...at }) {
      if (hasPointer(at) && dx === undefined && dy === undefined) return `Scroll to ${pointerInWords(at)}`;
      const upOrDown = (dy ?? 0) < 0 ? 'up' : 'down';
      return `Scroll ${dx && !dy ? 'sideways' : upOrDown}${withPointer('in', at)}`;
    },
    personSummary: PERSON_SUMMARY.mouse,
    isRepeatable: () => true,
    isPassive: true,
  }),
  defineAction({
    schema: action('drag', { from: Pointer, to: Pointer }),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Drag from one element or point to another.' },
    summarize: ({ from, to }) => `Drag ${pointerInWords(from)} to ${pointerInWords(to)}`,
    personSummary: PERSON_SUMMARY.mouse,
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('dialog', {
      accept: z.boolean(),
      text: z.string().max(10_000).optional(),
      username: z.string().max(500).optional(),
      password: z.string().max(1000).optional(),
    }),
    tiers: ['browser'],
    refusal: 'On a desktop a dialog is a window like any other. Click its buttons.',
    tool: { description: 'Answer the open alert, confirm or prompt. A login dialog takes username and password.' },
    summarize: ({ accept }) => (accept ? 'Accept the dialog' : 'Dismiss the dialog'),
    personSummary: 'A person answered a dialog',
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('tab', {
      op: z.enum(['new', 'switch', 'close']),
      id: z.string().max(64).optional(),
      url: z.string().trim().min(1).max(8192).optional(),
    }),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Open, switch to or close a tab.', onDesktop: 'Switch to or close a window, by its id.' },
    summarize({ op, id, url }) {
      if (op === 'new') return `Open a new tab${url ? ` at ${clip(url, 200)}` : ''}`;
      return `${op === 'switch' ? 'Switch to' : 'Close'} ${id ? `tab ${id}` : 'the tab'}`;
    },
    personSummary: PERSON_SUMMARY.navigation,
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('upload', { ...pointer, files: z.array(FileName).min(1).max(20) }).check(pointsAtMostOnce),
    tiers: ['browser', 'desktop'],
    tool: {
      description: "Give some of the session's files to a file input or a button that asks for them.",
      onDesktop: "Give files of the home folder to a web page's button that asks for them, or to its open chooser.",
    },
    summarize: (upload) => `Upload ${clip(upload.files.join(', '), 120)}${withPointer('with', upload)}`,
    personSummary: 'A person chose files',
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('save_pdf', {
      name: FileName.refine((name) => !name.includes('/'), 'must have no folder').optional(),
    }),
    tiers: ['browser'],
    refusal: 'On a desktop, press Control+P in the browser, and choose to save as a PDF.',
    tool: { description: "Save the whole page as a PDF among the session's files." },
    summarize: ({ name }) => `Save the page as ${name ? clip(name, 120) : 'a PDF'}`,
    personSummary: 'A person saved a page',
    isRepeatable: () => false,
    isPassive: true,
  }),
  defineAction({
    schema: action('read_rows', {
      ...pointer,
      next: Pointer.optional().describe('The control that shows the next page, or more rows'),
      columns: z.array(z.string().min(1).max(200)).min(1).max(200).optional().describe('Only these, by their headers'),
      maxRows: z.int().min(1).max(MAX_ROWS).optional(),
      file: FileName.regex(/\.(csv|json)$/i, 'must end in .csv or .json')
        .optional()
        .describe('A .csv or .json to save'),
      name: z.string().trim().min(1).max(64).optional().describe("Put the rows in the task's output, under this key"),
    }).check(pointsAtMostOnce),
    tiers: ['browser'],
    refusal: "Rows can be read only in a browser session. On a desktop, use the program's own export.",
    tool: {
      description:
        'Read a table, a list or a set of cards as rows, exactly, scrolling through all of it. Point at anything in it, or at nothing for the largest.',
      fields: { offered: ['ref', 'target', 'next', 'columns', 'maxRows', 'file', 'name'], required: [] },
    },
    summarize: (reading) => `Read rows${withPointer('at', reading)}${reading.file ? ` into ${reading.file}` : ''}`,
    personSummary: null,
    isRepeatable: ({ next }) => next === undefined,
  }),
  defineAction({
    schema: action('wait', {
      text: z.string().min(1).max(1000).optional(),
      ms: z.int().min(0).max(60_000).optional().describe('How long to wait; with text, the longest wait'),
    }).refine((wait) => wait.text !== undefined || wait.ms !== undefined, { path: ['ms'], error: 'give text or ms' }),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Wait for text to appear, or for a time.' },
    summarize: ({ text, ms }) => (text === undefined ? `Wait ${ms} ms` : `Wait for "${clip(text, 80)}"`),
    personSummary: null,
    isRepeatable: () => true,
    isPassive: true,
  }),
  defineAction({
    schema: action('launch', { app: App }),
    tiers: ['desktop'],
    refusal: 'A browser has no programs to launch. Hire a session with tier "desktop".',
    tool: { description: 'Open a new window of a program, and give it the focus.' },
    summarize: ({ app }) => `Open the ${app === 'files' ? 'file manager' : app}`,
    personSummary: 'A person started a program',
    isRepeatable: () => false,
  }),
  defineAction({
    schema: action('ask_human', {
      reason: z.string().min(1).max(1000),
      name: z
        .string()
        .regex(/^[A-Za-z_]\w{0,63}$/)
        .optional(),
      timeoutS: z.int().min(1).max(3600).optional(),
    }),
    tiers: ['browser', 'desktop'],
    tool: { description: 'Ask a person for an answer, a code, a login or a CAPTCHA. A code comes as {{name}}.' },
    summarize: ({ reason }) => `Ask for a person: ${clip(reason, 200)}`,
    personSummary: null,
    isRepeatable: () => true,
  }),
];

type Row = (typeof TABLE)[number];
type Schema = Row['schema'];

export const ACTIONS: readonly ActionDefinition<Schema>[] = TABLE;

export const Action = z.discriminatedUnion('type', TABLE.map(({ schema }) => schema) as [Schema, ...Schema[]]);
export type Action = z.infer<typeof Action>;
export type ActionOf<Type extends Action['type']> = Extract<Action, { type: Type }>;

/** The types of the actions that a tier has. */
export type ActionTypeOn<On extends Tier, Each extends Row = Row> = Each extends unknown
  ? On extends Each['tiers'][number]
    ? z.output<Each['schema']>['type']
    : never
  : never;

const BY_TYPE = Object.fromEntries(ACTIONS.map((row) => [row.schema.shape.type.value, row]));

export function definitionOf(type: Action['type']): ActionDefinition<Schema> {
  return BY_TYPE[type] as ActionDefinition<Schema>;
}
