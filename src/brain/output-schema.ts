import { createRequire } from 'node:module';
import type { Ajv, Options } from 'ajv';
import { invalidField, messageOf } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { isDeeperThan } from '../guard/json-depth.ts';
import { runOnSideThread } from './side-thread.ts';

const require = createRequire(import.meta.url);

const MAX_SCHEMA_CHARS = 32_000;
const MAX_SCHEMA_DEPTH = 32;

// Inlining makes nested references grow exponentially while compiling.
const AJV_OPTIONS: Options = {
  strict: false,
  validateFormats: false,
  inlineRefs: false,
  logger: false,
  code: { optimize: false },
};

const VALIDATE = `
  const Ajv = process.getBuiltinModule('node:module').createRequire(input.ajvPath)(input.ajvPath);
  const ajv = new Ajv(input.options);
  const validate = ajv.compile(input.schema);
  return () => validate(input.output)
    ? { output: input.output }
    : { problem: ajv.errorsText(validate.errors.slice(0, 10).map(withHint), { dataVar: 'output' }) };
  function withHint(error) {
    const hint = error.params.additionalProperty ?? error.params.allowedValues;
    return hint === undefined ? error : { ...error, message: error.message + ': ' + JSON.stringify(hint) };
  }`;

const refuse = (problem: string): Error => invalidField('outputSchema', `${problem}.`);

export type OutputCheck = { output: unknown } | { problem: string };

export interface OutputSchema {
  json: string;
  /** With `coerce`, text such as "3" may become the number or boolean that the schema asks for. */
  check(output: unknown, signal: AbortSignal, coerce?: boolean): Promise<OutputCheck>;
}

/** Throws `invalid_request` unless this is a JSON Schema with no outside references. A large one is slow to check. */
export function requireUsableSchema(source: Record<string, unknown>): void {
  if (isDeeperThan(source, MAX_SCHEMA_DEPTH)) throw refuse(`is nested more than ${MAX_SCHEMA_DEPTH} levels deep`);
  if (JSON.stringify(source).length > MAX_SCHEMA_CHARS) throw refuse(`is longer than ${MAX_SCHEMA_CHARS} characters`);
  const { $schema, $async: _, ...schema } = source;
  const Validator: typeof Ajv = require(chooseAjvModule(String($schema)));
  try {
    new Validator(AJV_OPTIONS).compile(schema);
  } catch (error) {
    throw refuse(`is not a usable JSON Schema: ${clip(messageOf(error), 300)}`);
  }
}

/** Takes a schema that `requireUsableSchema` has passed. */
export function createOutputSchema(source: Record<string, unknown>): OutputSchema {
  const { $schema, $async: _, ...schema } = source;
  const ajvPath = require.resolve(chooseAjvModule(String($schema)));
  return {
    json: JSON.stringify(source),
    async check(output, signal, coerce = false) {
      const options = { ...AJV_OPTIONS, allErrors: true, coerceTypes: coerce };
      const checked = await runOnSideThread<OutputCheck>(VALIDATE, { ajvPath, options, schema, output }, signal);
      if (checked) return checked.value;
      throw refuse('took too long to check. Simplify its `pattern` and `$ref` keywords');
    },
  };
}

function chooseAjvModule(dialect: string): string {
  if (/draft-0[467]/.test(dialect)) return 'ajv';
  return dialect.includes('2019-09') ? 'ajv/dist/2019.js' : 'ajv/dist/2020.js';
}
