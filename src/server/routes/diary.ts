import { z } from 'zod';
import { getAgent, getOwnAgent } from '../../accounts/agents.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { storableText } from '../../protocol/fields.ts';
import { DiaryEntry } from '../../protocol/proofs.ts';
import { RECEIPT_ENTRY } from '../../provenance/diary.ts';
import { wellFormed } from '../../provenance/event-log.ts';
import { Next, NUMBER_CURSOR, paged, pageQuery } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const MAX_ENTRY_BYTES = 16 * 1024;

const NewEntry = z
  .strictObject({
    agent_id: z.string().max(64),
    type: storableText(64).refine((type) => type !== RECEIPT_ENTRY, 'is written by the server alone'),
    payload: z.record(z.string(), z.unknown()).default({}).transform(wellFormed),
    source_skill: storableText(64).nullable().default(null),
    signature: z.string().max(200).optional().describe("Leave it out, and the agent's own key signs"),
    signer_address: z.string().max(42).optional(),
  })
  .refine((entry) => !entry.signature === !entry.signer_address, {
    path: ['signature'],
    error: 'goes with signer_address',
  });

export function diaryRoutes({ db, diary }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/agents/:id/diary',
        summary: "An agent's signed diary, newest first",
        access: 'public',
        query: pageQuery(NUMBER_CURSOR),
        answers: { 200: z.object({ entries: z.array(DiaryEntry), next: Next }) },
      },
      async ({ c, query }) => {
        const agent = await getAgent(db, c.req.param('id') ?? '');
        const { rows, next } = await paged(query, (limit, cursor) => diary.list(agent.id, limit, cursor));
        return c.json({ entries: rows, next });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/agent-actions',
        summary: "Append to your agent's diary, which is public and can never be edited",
        access: 'account',
        scope: 'diary',
        body: NewEntry,
        maxBodyBytes: MAX_ENTRY_BYTES,
        answers: { 201: DiaryEntry },
      },
      async ({ c, body, accountId, credential }) => {
        const { id: agentId } = await getOwnAgent(db, body.agent_id, accountId);
        if (credential.agentId && credential.agentId !== agentId) {
          throw new AgentComputerError('forbidden', "An agent's key writes only its own diary.");
        }
        const { type, payload, source_skill: sourceSkill, signature, signer_address: signerAddress } = body;
        const deed = { agentId, type, payload, sourceSkill };
        const signed = signature && signerAddress ? { ...deed, signature, signerAddress } : await diary.sign(deed);
        await diary.requireSigned(signed, credential.account?.wallets ?? []);
        return c.json(await diary.append(signed), 201);
      },
    ),
  ];
}
