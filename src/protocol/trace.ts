import { z } from 'zod';
import { Target } from './action.ts';

const Words = z.string().min(1).max(500);

/** What makes a playbook's target strict. With it, `within` must be a whole cell, line or title, and nothing is guessed. */
export const Anchor = z.strictObject({
  column: Words.optional().describe('The header of the column in which `within` stands'),
  recorded: z
    .array(Words)
    .max(20)
    .optional()
    .describe('Words of the recorded record. If `within` is one of them, the record must have them all'),
  under: Words.optional().describe('The title of its part of the page. It counts while the page has that title'),
  dialog: z.boolean().optional().describe('Whether it is in a dialog'),
  of: z.int().min(1).optional().describe('How many equals `nth` chooses among: 1 by default'),
  around: z.array(Words).max(40).optional().describe('With `nth`: the words that must surround it'),
});
export type Anchor = z.infer<typeof Anchor>;

const RecordKey = z.object({ text: z.string(), column: z.string().optional() });
export type RecordKey = z.infer<typeof RecordKey>;

/** How a later run can find an element that an action used. */
export const Sighted = z.object({
  target: Target,
  anchor: Anchor,
  kind: z
    .enum(['record', 'card', 'label', 'context'])
    .optional()
    .describe(
      'What `within` is: the key of a row or card, that of a lone box which may be one, a label that sets it apart, or only what it stood under',
    ),
  checked: z.boolean().optional().describe('For a box or a switch: the state that the action was to give it'),
  keys: z.array(RecordKey).optional().describe('Other words that would name the record as well'),
  isNotice: z.literal(true).optional().describe('It is in a dialog or a banner that only informs or asks for consent'),
});
export type Sighted = z.infer<typeof Sighted>;

/** What a page showed after a submit that it had not shown before. */
export const Aftermath = z.object({
  alerts: z.array(z.string()).describe('Those that are no errors'),
  errors: z.array(z.string()).describe('Digests, since watchers can read the log'),
  lines: z.array(z.string()),
  title: z.string().optional(),
  url: z.string().optional().describe('The path, if it changed'),
  control: Target.optional().describe("A control that is new in the target's record"),
  isGone: z.literal(true).optional().describe("The target's record no longer has it"),
});
export type Aftermath = z.infer<typeof Aftermath>;

/** What the log keeps about an action, so that it can become a playbook's step. */
export const Trace = z.object({
  at: Sighted.optional(),
  dropAt: Sighted.optional().describe('Where a drag ended'),
  pages: z
    .tuple([z.int(), z.int()])
    .optional()
    .describe("In a browser, numbers for the tab's address before and after it"),
  sent: z
    .enum(['read', 'write'])
    .optional()
    .describe('`write` is a message over a WebSocket, or any request but a plain GET that is not redirected'),
  after: Aftermath.optional(),
});
export type Trace = z.infer<typeof Trace>;
