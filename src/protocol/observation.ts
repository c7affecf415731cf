import { z } from 'zod';
import { DeliveredReply } from './reply.ts';

export const OBSERVATION_CHARS = 12_000;

/** What stands between a driver and its work. The observation's text has the same message. */
export const Obstacle = z.object({
  kind: z
    .enum(['challenge', 'block', 'captcha_field', 'login_expired', 'sign_in'])
    .describe(
      '`captcha_field` guards only a form. `sign_in` is a sign-in page that the session may get past by itself',
    ),
  provider: z.string().optional().describe('Whose challenge, block or CAPTCHA it is'),
  message: z.string(),
});
export type Obstacle = z.infer<typeof Obstacle>;

export const Observation = z.object({
  url: z.string(),
  title: z.string(),
  tabs: z.array(z.object({ id: z.string(), url: z.string(), title: z.string(), active: z.boolean() })),
  dialog: z.object({ type: z.string(), message: z.string() }).optional(),
  obstacle: Obstacle.optional(),
  text: z.string().describe('What a model reads'),
  elements: z.array(
    z.object({
      ref: z.string(),
      role: z.string(),
      name: z.string(),
      value: z.string().optional(),
      href: z.string().optional().describe('With `find`: the whole address of a link, an image or a document'),
    }),
  ),
  next: z.string().optional().describe('The cursor of the next part of the page'),
});
export type Observation = z.infer<typeof Observation>;

export const ObservationQuery = z.object({
  find: z.string().min(1).max(500).optional().describe('Search the whole page for this text'),
  within: z.string().min(1).max(500).optional().describe('With `find`: words of the row, card or section to search'),
  cursor: z.string().max(200).optional(),
  mode: z
    .enum(['elements', 'brief', 'text'])
    .optional()
    .describe('`text` is the readable text alone, `elements` has every ref and address, and `brief` is shorter'),
  maxChars: z.coerce.number().int().min(500).max(100_000).optional(),
});
export type ObservationQuery = z.infer<typeof ObservationQuery>;

/** How the observation that follows an action is written. */
export const OutcomeQuery = ObservationQuery.pick({ mode: true });
export type OutcomeQuery = z.infer<typeof OutcomeQuery>;

export const Table = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.array(z.string())).describe('With `file`, only the first few'),
  count: z.int().describe('How many rows were read'),
  isComplete: z.boolean().describe('True only if the rows were read to their end. Otherwise the note says why'),
});
export type Table = z.infer<typeof Table>;

export const ActionOutcome = z.object({
  observation: Observation,
  note: z.string().optional().describe('What else the action caused: a new tab, a download, a dialog'),
  table: Table.optional().describe('What `read_rows` read'),
  reply: DeliveredReply.optional().describe('What a person replied to `ask_human`'),
});
export type ActionOutcome = z.infer<typeof ActionOutcome>;
