import { getAgent } from '../../accounts/agents.ts';
import {
  addFeedback,
  type FeedbackRow,
  findFeedback,
  findRegistration,
  listFeedback,
} from '../../accounts/reputation.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { FEEDBACK_ROUTES } from '../../protocol/api/agents.ts';
import type { Bodies } from '../../protocol/api/index.ts';
import { EvmAddress } from '../../protocol/fields.ts';
import type { Receipt } from '../../protocol/receipt.ts';
import { canonicalJson } from '../../verify/canonical-json.ts';
import { receiptHash } from '../../verify/receipt.ts';
import type { Handlers } from '../http/handlers.ts';
import { paged } from '../http/paging.ts';
import type { Services } from '../http/services.ts';
import { requireReceipt } from './provenance.ts';
import { registeredAs } from './registry.ts';

function describeFeedback({ score, comment, receiptHash, byOwner, createdAt }: FeedbackRow) {
  return { score, comment, receiptHash, byOwner, createdAt: createdAt.toISOString() };
}

function proofOfPayment({ payments }: Receipt, client: string): object | undefined {
  const payment = payments.find(
    ({ payer, state }) => state === 'settled' && payer.toLowerCase() === client.toLowerCase(),
  );
  if (!payment) return undefined;
  const { payer, payTo, network, transaction } = payment;
  return { fromAddress: payer, toAddress: payTo, chainId: network.split(':')[1], txHash: transaction };
}

export function feedbackHandlers({ db, url, registry }: Services): Handlers<typeof FEEDBACK_ROUTES> {
  /** Builds the ERC-8004 feedback file, and the call that puts its hash on chain, if the agent is registered. */
  async function prepareOnChain(
    receipt: Receipt,
    hash: string,
    { score, comment, address }: Bodies['POST /api/sessions/:id/feedback'],
  ) {
    const registration = registry && (await findRegistration(db, receipt.agent.id, registry.id));
    if (!registry?.reputation || !registration || !address) return undefined;
    const { network } = registry.chain;
    const file = canonicalJson({
      ...registeredAs(registration),
      clientAddress: `${network}:${address}`,
      createdAt: new Date().toISOString(),
      value: score,
      valueDecimals: 0,
      tag1: 'starred',
      comment,
      receiptHash: hash,
      proofOfPayment: proofOfPayment(receipt, address),
    });
    const { feedbackCall } = await import('../../commerce/chains/agent-registry.ts');
    const data = feedbackCall(registration.tokenId, score, `${url}/api/feedback/${hash}`, file);
    return { file, call: { network, to: registry.reputation, data } };
  }

  return {
    'POST /api/sessions/:id/feedback': async ({ record: { id, agentId, accountId, payer }, body }) => {
      const { receipt } = await requireReceipt(db, id);
      if (!receipt.startedAt)
        throw new AgentComputerError('conflict', 'This session never started, so it takes no feedback.');
      const hash = await receiptHash(receipt);
      const { score, comment, address = EvmAddress.safeParse(payer).data } = body;
      const byOwner = (await getAgent(db, agentId)).accountId === accountId;
      // The registry refuses feedback from a token's owner, but that is the operator's key and not the agent's account.
      const { file, call } =
        (byOwner ? undefined : await prepareOnChain(receipt, hash, { score, comment, address })) ?? {};
      const row = await addFeedback(db, { agentId, receiptHash: hash, score, comment, byOwner, file });
      return { ...describeFeedback(row), transaction: call };
    },

    'GET /api/agents/:id/feedback': async ({ params, query }) => {
      const agent = await getAgent(db, params.id);
      const { rows, next } = await paged(query, (limit, cursor) => listFeedback(db, agent.id, limit, cursor));
      return { feedback: rows.map(describeFeedback), next };
    },

    'GET /api/feedback/:receiptHash': async ({ c, params }) => {
      const file = (await findFeedback(db, params.receiptHash))?.file;
      if (file) return c.body(file, 200, { 'Content-Type': 'application/json' });
      throw new AgentComputerError('not_found', 'There is no feedback file for that receipt.');
    },
  };
}
