import { getAgent, getOwnAgent } from '../../accounts/agents.ts';
import { authorize } from '../../accounts/permissions.ts';
import { invalidField } from '../../base/errors.ts';
import type { DIARY_ROUTES } from '../../protocol/api/agents.ts';
import { RECEIPT_ENTRY } from '../../provenance/diary.ts';
import { wellFormed } from '../../provenance/event-log.ts';
import type { Handlers } from '../http/handlers.ts';
import { paged } from '../http/paging.ts';
import type { Services } from '../http/services.ts';

export function diaryHandlers({ db, diary }: Services): Handlers<typeof DIARY_ROUTES> {
  return {
    'GET /api/agents/:id/diary': async ({ params, query }) => {
      const agent = await getAgent(db, params.id);
      const { rows, next } = await paged(query, (limit, cursor) => diary.list(agent.id, limit, cursor));
      return { entries: rows, next };
    },

    'POST /api/agent-actions': async ({ body, caller }) => {
      const { type, source_skill: sourceSkill, signature, signer_address: signerAddress } = body;
      if (type === RECEIPT_ENTRY) throw invalidField('type', 'is written by the server alone');
      const { id: agentId } = await getOwnAgent(db, body.agent_id, caller.account.id);
      authorize(caller, { to: 'account', scope: 'diary', agentId });
      const entry = { agentId, type, payload: wellFormed(body.payload), sourceSkill };
      const signed = signature && signerAddress ? { ...entry, signature, signerAddress } : await diary.sign(entry);
      await diary.requireSigned(signed, caller.account.wallets);
      return diary.append(signed);
    },
  };
}
