import { z } from 'zod';
import { Isolation } from './computer-settings.ts';

export const ServerInfo = z.object({
  version: z.string(),
  testMoney: z.boolean(),
  faucet: z.boolean().describe('Whether its chains are local, so that it gives out test tokens'),
  minuteMs: z.int(),
  isolation: Isolation,
  desktop: z
    .object({ isolation: Isolation.nullable(), missing: z.string().nullable().describe('Why it has no desktops') })
    .describe('Its desktop tier'),
  windowed: z
    .object({ available: z.boolean(), missing: z.string().nullable().describe('Why it has none') })
    .describe('Whether a hire may ask for a windowed browser'),
  video: z.boolean().describe('Whether it has ffmpeg, and so video and recordings'),
  hasModel: z.boolean().describe("Whether the operator has set one. An agent's `hasModel` says if you may use it"),
  modelKeyVariables: z.array(z.string()).describe('Setting any one of these gives the agents a model'),
  demo: z
    .object({ startUrl: z.string(), task: z.string(), playbook: z.string() })
    .nullable()
    .describe('A job on the demo shop, in words and as a playbook'),
});
export type ServerInfo = z.infer<typeof ServerInfo>;
