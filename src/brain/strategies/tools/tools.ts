import type { LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { z } from 'zod';
import { isRecord, parseJson } from '../../../base/json.ts';
import { clip } from '../../../base/text.ts';
import { isDeeperThan } from '../../../guard/json-depth.ts';
import { Action } from '../../../protocol/action.ts';
import type { Tier } from '../../../protocol/computer-settings.ts';
import { FileName, invalidInput } from '../../../protocol/fields.ts';
import { IfExists } from '../../../protocol/file.ts';
import { ObservationQuery } from '../../../protocol/observation.ts';

const MAX_INPUT_DEPTH = 32;

/** What a model can do besides the computer's own actions. */
const BrainCall = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('observe'), ...ObservationQuery.omit({ maxChars: true }).shape }),
  z.strictObject({ type: z.literal('screenshot') }),
  z.strictObject({ type: z.literal('remember'), note: z.string().min(1).max(4000) }),
  z.strictObject({ type: z.literal('list_files') }),
  z.strictObject({
    type: z.literal('read_file'),
    name: FileName,
    from: z.int().min(0).optional().describe('The character to go on from'),
  }),
  z.strictObject({
    type: z.literal('write_file'),
    name: FileName,
    text: z.string(),
    ifExists: IfExists.optional().describe('If the name is taken'),
  }),
  z.strictObject({
    type: z.literal('finish'),
    status: z.enum(['succeeded', 'failed']),
    summary: z.string().trim().min(1).describe('What was done and found, with any answer, or what stopped you'),
    output: z.unknown().optional().meta({ type: 'string', description: 'The data that was asked for, as JSON' }),
  }),
]);

export type Call = Action | z.infer<typeof BrainCall>;
export type CallOf<Type extends Call['type']> = Extract<Call, { type: Type }>;

const SCHEMAS = [...Action.options, ...BrainCall.options];

const DESCRIPTIONS: Record<Call['type'] | typeof FULL_CLICK, string> = {
  navigate: 'Open a URL.',
  back: 'Go back a page.',
  forward: 'Go forward a page.',
  reload: 'Reload the page.',
  click: 'Click a button, link, checkbox or other element, wherever it is on the page.',
  mouse: 'A special click: at coordinates, with another button, or a double click.',
  hover: 'Move the mouse over an element.',
  type: 'Enter text into a textbox, replacing what it holds. With no ref, type at the focus.',
  press: 'Press a key or a combination.',
  select: 'Choose from the options of a combobox or listbox, by their labels.',
  scroll: 'Scroll the page or an element, in pixels.',
  drag: 'Drag from one element or point to another.',
  dialog: 'Answer the open alert, confirm or prompt.',
  tab: 'Open, switch to or close a tab.',
  upload: "Give some of the session's files to a file input or a button that asks for them.",
  wait: 'Wait for text to appear, or for a time.',
  launch: 'Open a new window of a program, and give it the focus.',
  ask_human: 'Ask a person to take over, for a login, code or CAPTCHA. Returns when they hand back.',
  observe: 'Read the page again: search all of it, read on from a cursor, or read it as plain text.',
  screenshot: 'See the screen, when the text is not enough.',
  remember: 'Keep facts for later. Earlier pages are dropped from this conversation; notes are not.',
  list_files: "List the session's files, once downloads are complete.",
  read_file: "Read one of the session's files as text.",
  write_file: 'Save a text file for the user.',
  finish: 'End the task. Call it alone, once you have seen the outcome.',
};

/** Where a tier differs: other words for a tool, or null for one that it lacks. */
const BY_TIER: Record<Tier, Partial<Record<keyof typeof DESCRIPTIONS, string | null>>> = {
  browser: { launch: null },
  desktop: {
    navigate: "Open a URL in the desktop's browser, starting it if need be.",
    click: 'Click a button, menu, link or other control of the active window.',
    type: 'Enter text into a textbox, replacing what it holds. With no ref, type at the focus. A newline is Enter.',
    scroll: 'Scroll the active window or an element, in pixels.',
    tab: 'Switch to or close a window, by its id.',
    observe: 'Read the active window again: search all of it, or read on from a cursor.',
    list_files: "List the session's files, which are those in the home folder.",
    write_file: 'Save a text file in the home folder.',
    dialog: null,
    upload: null,
  },
};

/** Limits are checked when a call arrives. Sent with every request, they would only cost tokens. */
const UNSENT = new Set([
  '$schema',
  'additionalProperties',
  'minLength',
  'maxLength',
  'minimum',
  'maximum',
  'minItems',
  'maxItems',
]);

/**
 * Some models fill in every field that they are offered, and so right-click at made-up coordinates. The everyday tools
 * therefore offer only these fields, and the whole of `click` is offered under another name.
 */
const EVERYDAY_FIELDS: Record<string, { offered: string[]; required: string[] }> = {
  click: { offered: ['ref'], required: ['ref'] },
  type: { offered: ['ref', 'text'], required: ['text'] },
  select: { offered: ['ref', 'values'], required: ['ref', 'values'] },
};
const FULL_CLICK = 'mouse';

function schemaOf(toolName: string): (typeof SCHEMAS)[number] | undefined {
  const type = toolName === FULL_CLICK ? 'click' : toolName;
  return SCHEMAS.find((schema) => schema.shape.type.value === type);
}

export function describeTools(tier: Tier = 'browser'): LanguageModelV3FunctionTool[] {
  return Object.entries({ ...DESCRIPTIONS, ...BY_TIER[tier] }).flatMap(([name, description]) => {
    if (!description) return [];
    const { properties = {}, required } = z.toJSONSchema(schemaOf(name) ?? z.object(), { io: 'input' });
    const everyday = EVERYDAY_FIELDS[name];
    const fields = everyday?.offered ?? Object.keys(properties).filter((field) => field !== 'type');
    const inputSchema = {
      type: 'object',
      properties: Object.fromEntries(fields.map((field) => [field, properties[field]])),
      required: everyday?.required ?? required,
    };
    const lean = JSON.parse(JSON.stringify(inputSchema, leanField));
    return [{ type: 'function' as const, name, description, inputSchema: lean, strict: false }];
  });
}

/** The tool's name is its type, the system prompt explains refs, and a model that has refs needs no targets. */
function leanField(key: string, value: unknown): unknown {
  if (key === 'ref') return { type: 'string' };
  if (key === 'required' && Array.isArray(value)) {
    const required = value.filter((field) => field !== 'type');
    return required.length > 0 ? required : undefined;
  }
  return UNSENT.has(key) || key === 'target' ? undefined : value;
}

/** A call's arguments, if they are a JSON object. */
export function argumentsOf(json: string): Record<string, unknown> | undefined {
  const input = json.trim() === '' ? {} : parseJson(json);
  return isRecord(input) && !isDeeperThan(input, MAX_INPUT_DEPTH) ? input : undefined;
}

export function parseCall(name: string, json: string): { call: Call } | { problem: string } {
  const schema = schemaOf(name);
  if (!schema) return { problem: `There is no tool "${clip(name, 60)}". Use one of those that you were given.` };
  const input = argumentsOf(json);
  if (!input) return { problem: 'The arguments are not a JSON object. Send the call again.' };

  const parsed = schema.safeParse({ ...withoutBlanks(input), type: schema.shape.type.value });
  return parsed.success ? { call: parsed.data } : { problem: clip(invalidInput(parsed.error).message, 600) };
}

/** Some models fill every optional field with null or "", or give coordinates beside a ref. */
function withoutBlanks(input: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(input).filter(([key, value]) => {
    if (value === null || (value === '' && key !== 'text')) return false;
    return !(input.ref && (key === 'x' || key === 'y'));
  });
  return Object.fromEntries(
    entries.map(([key, value]) => [key, key === 'from' || key === 'to' ? pointer(value) : value]),
  );
}

function pointer(value: unknown): unknown {
  if (typeof value === 'string') return { ref: value };
  return isRecord(value) ? withoutBlanks(value) : value;
}
