import { z } from 'zod';
import { getAgent } from '../../accounts/agents.ts';
import {
  addFeedback,
  type FeedbackRow,
  findFeedback,
  listFeedback,
  listRegistrations,
} from '../../accounts/reputation.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { IsoTime, Sha256, storableText } from '../../protocol/fields.ts';
import type { Receipt } from '../../protocol/receipt.ts';
import { canonicalJson } from '../../verify/canonical-json.ts';
import { receiptHash } from '../../verify/receipt.ts';
import { Next, NUMBER_CURSOR, paged, pageQuery } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { requireReceipt } from './provenance.ts';
import { registeredAs } from './registry.ts';

const Score = z.int().min(0).max(100);
const EvmAddress = z.string().regex(/^0x[0-9a-fA-F]{40}$/, 'must be an Ethereum address');

const NewFeedback = z.strictObject({
  score: Score,
  comment: storableText(2000).optional(),
  address: EvmAddress.optional().describe('The wallet that will put it on chain; by default the one that paid'),
});

const Feedback = z.object({
  score: Score,
  comment: z.string().nullable(),
  receiptHash: Sha256,
  byOwner: z.boolean().describe("From the agent's own account, and left out of its average"),
  createdAt: IsoTime,
});

const Call = z.object({ network: z.string(), to: z.string(), data: z.string() });

function shown({ score, comment, receiptHash, byOwner, createdAt }: FeedbackRow): z.infer<typeof Feedback> {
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

export function feedbackRoutes({ db, url, registry }: Services): Route[] {
  /** The ERC-8004 feedback file, and the call that puts its hash on chain. Undefined if the agent is not registered. */
  async function onChain(receipt: Receipt, hash: string, { score, comment, address }: z.infer<typeof NewFeedback>) {
    const registration = (await listRegistrations(db, receipt.agent.id)).find(
      (entry) => entry.registry === registry?.id,
    );
    if (!registry?.feedbackCall || !registration || !address) return undefined;
    const file = canonicalJson({
      ...registeredAs(registration),
      clientAddress: `${registry.network}:${address}`,
      createdAt: new Date().toISOString(),
      value: score,
      valueDecimals: 0,
      tag1: 'starred',
      comment,
      receiptHash: hash,
      proofOfPayment: proofOfPayment(receipt, address),
    });
    return {
      file,
      call: await registry.feedbackCall(registration.tokenId, score, `${url}/api/feedback/${hash}`, file),
    };
  }

  return [
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/feedback',
        summary: "Score an ended session, once. It is public, and tied to the receipt's hash",
        access: 'own',
        body: NewFeedback,
        answers: {
          201: Feedback.extend({ transaction: Call.optional().describe('For your wallet to send, if you wish') }),
        },
      },
      async ({ c, record, body }) => {
        const { receipt } = await requireReceipt(db, record.id);
        if (!receipt.startedAt)
          throw new AgentComputerError('conflict', 'This session never started, so it takes no feedback.');
        const hash = await receiptHash(receipt);
        const address = body.address ?? EvmAddress.safeParse(record.payer).data;
        const { file, call } = (await onChain(receipt, hash, { ...body, address })) ?? {};
        const byOwner = (await getAgent(db, record.agentId)).accountId === record.accountId;
        const { score, comment } = body;
        const row = await addFeedback(db, {
          agentId: record.agentId,
          receiptHash: hash,
          score,
          comment,
          byOwner,
          file,
        });
        return c.json({ ...shown(row), transaction: call }, 201);
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/agents/:id/feedback',
        summary: 'What hirers said of an agent, newest first',
        access: 'public',
        query: pageQuery(NUMBER_CURSOR),
        answers: { 200: z.object({ feedback: z.array(Feedback), next: Next }) },
      },
      async ({ c, query }) => {
        const agent = await getAgent(db, c.req.param('id') ?? '');
        const { rows, next } = await paged(query, (limit, cursor) => listFeedback(db, agent.id, limit, cursor));
        return c.json({ feedback: rows.map(shown), next });
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/feedback/:receiptHash',
        summary: 'The ERC-8004 feedback file, byte for byte as it was hashed',
        access: 'public',
        answers: { 200: z.looseObject({}) },
      },
      async ({ c }) => {
        const file = (await findFeedback(db, c.req.param('receiptHash') ?? ''))?.file;
        if (file) return c.body(file, 200, { 'Content-Type': 'application/json' });
        throw new AgentComputerError('not_found', 'There is no feedback file for that receipt.');
      },
    ),
  ];
}
