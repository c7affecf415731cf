import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { Observation } from '../protocol/observation.ts';
import type { PageNews } from '../protocol/page-changes.ts';
import { reply } from './tool.ts';

/**
 * Answers with what actions reported and the page after them, told whole or as its changes. Several hosts give
 * their model the structured content in place of the text, so that is cut down in the same way.
 */
export function actionReply(
  words: string,
  data: object,
  { text, isWhole }: PageNews,
  after: Observation,
): CallToolResult {
  const elements = isWhole ? after.elements : after.elements.filter(({ ref }) => text.includes(`[${ref}]`));
  return reply([words, text].filter(Boolean).join('\n'), {
    ...data,
    observation: { ...after, text, elements },
    isWhole,
  });
}
