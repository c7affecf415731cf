import { z } from 'zod';
import { storableText } from './fields.ts';

/** A person's answer to `ask_human`. */
export const Reply = z
  .strictObject({
    text: storableText(4000).optional().describe('Words for the agent. They are logged'),
    secret: z
      .string()
      .min(3, 'must have at least 3 characters')
      .max(1000)
      .regex(/\S/, 'must not be blank')
      .optional()
      .describe('A code or a password. The agent gets only a placeholder, which works on the site that is open'),
  })
  .refine(({ text, secret }) => text?.trim() || secret, { path: ['text'], error: 'give text, secret or both' });
export type Reply = z.infer<typeof Reply>;

/** A reply as the agent gets it. */
export const DeliveredReply = z.object({
  text: z.string().optional(),
  secret: z.object({ name: z.string(), domains: z.array(z.string()) }).optional(),
});
export type DeliveredReply = z.infer<typeof DeliveredReply>;

export function describeReply({ text, secret }: DeliveredReply): string {
  const parts = [
    text && `A person replied: ${JSON.stringify(text)}.`,
    secret && `A person gave a secret: type it as {{${secret.name}}} on ${secret.domains.join(', ')}.`,
  ];
  return parts.filter(Boolean).join(' ');
}
