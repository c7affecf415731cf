import { z } from 'zod';
import { NestedSteps, PlaybookFile, Step } from './playbook.ts';

const STEPS = { type: 'array', minItems: 1, items: { $ref: '#/definitions/step' } };

/** The parser takes an unquoted `42` or `true` for text, and one value for a list of one, so an editor should too. */
function convert(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema, path }) {
      const isFreeText = jsonSchema.type === 'string' && !jsonSchema.enum && !jsonSchema.const && !jsonSchema.pattern;
      if (zodSchema === NestedSteps) Object.assign(jsonSchema, STEPS);
      else if (isFreeText) Object.assign(jsonSchema, { type: ['string', 'number', 'boolean'] });
      else if (/^(values|files|columns|modifiers)$/.test(String(path.at(-1))))
        Object.assign(jsonSchema, { type: ['array', 'string', 'number'] });
    },
  });
  return converted;
}

/** The JSON Schema of a playbook, for editors. */
export function describePlaybookFormat(): Record<string, unknown> {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Agent Computer playbook',
    anyOf: [convert(PlaybookFile), STEPS],
    definitions: { step: convert(Step) },
  };
}
