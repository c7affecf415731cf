import type { z } from 'zod';
import type { Tier } from './computer-settings.ts';

/** What the log says in place of a person's input. It never says what they typed, or where. */
export const PERSON_SUMMARY = {
  keyboard: 'A person used the keyboard',
  mouse: 'A person used the mouse',
  navigation: 'A person went to another page or window',
};

/** One row of the table of actions in action.ts. */
export interface ActionDefinition<Schema extends z.ZodObject, Tiers extends Tier = Tier> {
  schema: Schema;
  /** The tiers that have the action. The surface of each must have a handler for it. */
  tiers: Tiers[];
  /** What another tier answers, if there is more to say than that it has no such action. */
  refusal?: string;
  tool: ToolText;
  /** Says the action in words, for the log. Its secrets must be scrubbed already, since quoted text is clipped. */
  summarize(action: z.output<Schema>): string;
  /** What the log says when a person does the action. With null, it says nothing. */
  personSummary: string | null;
  /** Whether a playbook may do the action again when it cannot tell whether the first try arrived. */
  isRepeatable(action: z.output<Schema>): boolean;
  /**
   * A passive action presses nothing. So it may aim at a disabled or covered control on a desktop, and it cannot stand
   * in for a click or an entry when a model repairs a playbook's step.
   */
  isPassive?: true;
  /** The outcome's note may say that a field holds something other than was asked, so a playbook logs that note. */
  setsValue?: true;
}

/** How an action is offered to a model. */
export interface ToolText {
  description: string;
  /** Replaces `description` on a desktop. */
  onDesktop?: string;
  /**
   * Some models fill in every field that they are offered, and so right-click at made-up coordinates. An everyday tool
   * therefore offers only these fields.
   */
  fields?: { offered: string[]; required: string[] };
  /** A second tool, which offers all the fields. */
  fullForm?: { name: string; description: string };
}

/** Infers the schema and tiers of a row, so that its functions and the surfaces' handlers are typed by them. */
export function defineAction<Schema extends z.ZodObject, Tiers extends Tier>(
  definition: ActionDefinition<Schema, Tiers>,
): ActionDefinition<Schema, Tiers> {
  return definition;
}
