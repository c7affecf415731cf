import type { LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { z } from 'zod';
import { AgentComputerError } from '../../../base/errors.ts';
import { isRecord, parseJson } from '../../../base/json.ts';
import { clip } from '../../../base/text.ts';
import { isDeeperThan } from '../../../guard/json-depth.ts';
import { ACTIONS, type Action, Pointer } from '../../../protocol/action.ts';
import type { ToolText } from '../../../protocol/action-definition.ts';
import { Tier } from '../../../protocol/computer-settings.ts';
import { FileName, findFieldSchema, invalidInput, parseInput } from '../../../protocol/fields.ts';
import { IfExists } from '../../../protocol/file.ts';
import { ObservationQuery } from '../../../protocol/observation.ts';
import type { ExtraTool } from '../../extension.ts';

const MAX_INPUT_DEPTH = 32;
const NOT_AN_OBJECT = 'The arguments are not a JSON object. Send the call again.';

const BrainCall = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('observe'), ...ObservationQuery.omit({ maxChars: true }).shape }),
  z.strictObject({ type: z.literal('screenshot') }),
  z.strictObject({ type: z.literal('remember'), note: z.string().min(1).max(4000) }),
  z.strictObject({ type: z.literal('list_files') }),
  z.strictObject({
    type: z.literal('read_file'),
    name: FileName,
    from: z.int().min(0).optional().describe('The character to go on from'),
    page: z.int().min(0).optional().describe('Only to see a page of a PDF as a picture'),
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

const BRAIN_TOOLS: Record<z.infer<typeof BrainCall>['type'], ToolText> = {
  observe: {
    description: 'Read the page again: whole, by a search of all of it, on from a cursor, or as plain text.',
    onDesktop: 'Read the active window again: search all of it, or read on from a cursor.',
  },
  screenshot: { description: 'See the screen, when the text is not enough.' },
  remember: { description: 'Keep facts for later. Earlier pages are dropped from this conversation; notes are not.' },
  list_files: {
    description: "List the session's files, once downloads are complete.",
    onDesktop: "List the session's files, which are those in the home folder.",
  },
  read_file: { description: "Read one of the session's files as text: also PDF, XLSX and DOCX." },
  write_file: { description: 'Save a text file for the user.', onDesktop: 'Save a text file in the home folder.' },
  finish: { description: 'End the task. Call it alone, once you have seen the outcome.' },
};

interface Tool extends ToolText {
  name: string;
  schema: (typeof Action.options)[number] | (typeof BrainCall.options)[number];
  tiers: Tier[];
}

const TOOLS: Tool[] = [
  ...ACTIONS.flatMap(({ schema, tiers, tool }) => {
    const everyday = { name: schema.shape.type.value, schema, tiers, ...tool };
    return tool.fullForm ? [everyday, { schema, tiers, ...tool.fullForm }] : [everyday];
  }),
  ...BrainCall.options.map((schema) => {
    const name = schema.shape.type.value;
    return { name, schema, tiers: Tier.options, ...BRAIN_TOOLS[name] };
  }),
];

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

const LEAN_TARGET = {
  type: 'object',
  properties: {
    name: { type: 'string' },
    within: { type: 'string' },
    role: { type: 'string' },
    nth: { type: 'integer' },
  },
  required: ['name'],
};

export function describeTools(tier: Tier = 'browser'): LanguageModelV3FunctionTool[] {
  return TOOLS.filter(({ tiers }) => tiers.includes(tier)).map(({ name, schema, fields, ...text }) => {
    const { properties = {}, required } = z.toJSONSchema(schema, { io: 'input' });
    const offered = fields?.offered ?? Object.keys(properties).filter((field) => field !== 'type');
    const inputSchema = {
      type: 'object',
      properties: Object.fromEntries(offered.map((field) => [field, properties[field]])),
      required: fields?.required ?? required,
    };
    const description = (tier === 'desktop' && text.onDesktop) || text.description;
    const lean = JSON.parse(JSON.stringify(inputSchema, trimSchemaField));
    return { type: 'function', name, description, inputSchema: lean };
  });
}

/** Saves tokens: the tool's name is its type, and the system prompt explains refs and targets. */
function trimSchemaField(key: string, value: unknown): unknown {
  if (key === 'ref') return { type: 'string' };
  if (key === 'target') return LEAN_TARGET;
  if (key === 'required' && Array.isArray(value)) {
    const required = value.filter((field) => field !== 'type');
    return required.length > 0 ? required : undefined;
  }
  return UNSENT.has(key) ? undefined : value;
}

/** Returns undefined unless the arguments are a JSON object. */
export function parseArguments(json: string): Record<string, unknown> | undefined {
  const input = json.trim() === '' ? {} : parseJson(json);
  return isRecord(input) && !isDeeperThan(input, MAX_INPUT_DEPTH) ? input : undefined;
}

export function parseCall(name: string, json: string): { call: Call } | { problem: string } {
  const schema = TOOLS.find((tool) => tool.name === name)?.schema;
  if (!schema) return { problem: `There is no tool "${clip(name, 60)}". Use one of those that you were given.` };
  const input = parseArguments(json);
  if (!input) return { problem: NOT_AN_OBJECT };

  const parsed = schema.safeParse({ ...withoutBlanks(input, schema), type: schema.shape.type.value });
  return parsed.success ? { call: parsed.data } : { problem: clip(invalidInput(parsed.error).message, 600) };
}

/** Some models fill every optional field with null or "", or point in a second way beside a ref or a name. */
function withoutBlanks(input: Record<string, unknown>, schema: z.ZodObject): Record<string, unknown> {
  const target = toTarget(input.target);
  const entries = Object.entries({ ...input, target: input.ref ? undefined : target }).filter(([key, value]) => {
    if (value === null || value === undefined || (value === '' && key !== 'text')) return false;
    return !((input.ref || target) && (key === 'x' || key === 'y'));
  });
  return Object.fromEntries(
    entries.map(([key, value]) => [key, findFieldSchema(schema, key) === Pointer ? toPointer(value) : value]),
  );
}

function toTarget(value: unknown): unknown {
  if (typeof value === 'string') return value === '' ? undefined : { name: value };
  if (!isRecord(value)) return value;
  const given = Object.entries(value).filter(([, field]) => field !== null && field !== '');
  return value.name || value.role ? { name: '', ...Object.fromEntries(given) } : undefined;
}

function toPointer(value: unknown): unknown {
  if (typeof value === 'string') return /^\W*e\d+\W*$/.test(value) ? { ref: value } : { target: { name: value } };
  if (!isRecord(value)) return value;
  return withoutBlanks('name' in value ? { target: value } : value, Pointer);
}

export function describeExtraTool({ name, description, input }: ExtraTool): LanguageModelV3FunctionTool {
  const { type, properties, required } = z.toJSONSchema(input, { io: 'input' });
  return { type: 'function', name, description, inputSchema: { type, properties, required } as object };
}

/** Throws `invalid_request`. Nulls are dropped, because some models fill every optional field with one. */
export function parseExtraInput({ input }: ExtraTool, json: string): unknown {
  const given = parseArguments(json);
  if (!given) throw new AgentComputerError('invalid_request', NOT_AN_OBJECT);
  return parseInput(input, Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null)));
}
