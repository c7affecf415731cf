import { z } from 'zod';
import { AgentListing, AgentProfile, AgentSettings } from '../agent.ts';
import { EvmAddress, IsoTime, Sha256, storableText } from '../fields.ts';
import { DiaryEntry } from '../proofs.ts';
import { ID_CURSOR, Next, NUMBER_CURSOR, pageQuery, type RouteTable } from './route-spec.ts';

export const AGENT_ROUTES = {
  'GET /api/agents': {
    summary: 'The agents for hire, with their prices',
    access: 'public',
    admitsBanned: true,
    query: pageQuery(ID_CURSOR),
    answers: { 200: z.object({ agents: z.array(AgentListing), next: Next, testMoney: z.boolean() }) },
  },
  'GET /api/agents/:id': { summary: 'One agent', access: 'public', admitsBanned: true, answers: { 200: AgentProfile } },
  'POST /api/agents': {
    summary: 'Create an agent',
    access: 'account',
    scope: 'agents',
    body: AgentSettings,
    answers: { 201: AgentProfile },
  },
  'PATCH /api/agents/:id': {
    summary: 'Edit your agent. Running sessions keep their terms',
    access: 'account',
    scope: 'agents',
    body: AgentSettings.partial(),
    answers: { 200: AgentProfile },
  },
} as const satisfies RouteTable;

const NewDiaryEntry = z
  .strictObject({
    agent_id: z.string().max(64),
    type: storableText(64),
    payload: z.record(z.string(), z.unknown()).default({}),
    source_skill: storableText(64).nullable().default(null),
    signature: z.string().max(200).optional().describe("Leave it out, and the agent's own key signs"),
    signer_address: z.string().max(42).optional(),
  })
  .refine((entry) => !entry.signature === !entry.signer_address, {
    path: ['signature'],
    error: 'goes with signer_address',
  });

export const DIARY_ROUTES = {
  'GET /api/agents/:id/diary': {
    summary: "An agent's signed diary, newest first",
    access: 'public',
    query: pageQuery(NUMBER_CURSOR),
    answers: { 200: z.object({ entries: z.array(DiaryEntry), next: Next }) },
  },
  'POST /api/agent-actions': {
    summary: "Append to your agent's diary, which is public and can never be edited",
    access: 'account',
    scope: 'diary',
    admitsAgentKey: true,
    body: NewDiaryEntry,
    maxBodyBytes: 16 * 1024,
    answers: { 201: DiaryEntry },
  },
} as const satisfies RouteTable;

const Registered = z.object({ agentId: z.number(), agentRegistry: z.string() });
const Published = Registered.extend({
  transaction: z.string(),
  agentWallet: z.string().nullable().describe("The agent's EVM `payTo`, once the registry shows it"),
  toSign: z.looseObject({}).optional().describe('EIP-712 data, which a `payTo` outside this server signs to be shown'),
});

export const REGISTRY_ROUTES = {
  'GET /api/agents/:id/registration.json': {
    summary: "An agent's ERC-8004 registration file",
    access: 'public',
    answers: { 200: z.looseObject({ type: z.string(), name: z.string(), registrations: z.array(Registered) }) },
  },
  'POST /api/agents/:id/registrations': {
    summary: 'Register your agent on the ERC-8004 identity registry; safe to repeat',
    access: 'account',
    scope: 'agents',
    answers: { 200: Published },
  },
  'POST /api/agents/:id/registrations/wallet': {
    summary: "Show your agent's payTo on the registry, with that address's signature of `toSign`",
    access: 'account',
    scope: 'agents',
    body: z.strictObject({
      deadline: z.int().min(0).describe('`toSign.message.deadline`'),
      signature: z
        .string()
        .max(16_384)
        .regex(/^0x([0-9a-fA-F]{2})+$/, 'must be 0x and hex digits'),
    }),
    answers: { 200: Published },
  },
} as const satisfies RouteTable;

const Score = z.int().min(0).max(100);
const Feedback = z.object({
  score: Score,
  comment: z.string().nullable(),
  receiptHash: Sha256,
  byOwner: z.boolean().describe("From the agent's own account, and left out of its average"),
  createdAt: IsoTime,
});
const Transaction = z.object({ network: z.string(), to: z.string(), data: z.string() });

export const FEEDBACK_ROUTES = {
  'POST /api/sessions/:id/feedback': {
    summary: "Score an ended session, once. It is public, and tied to the receipt's hash",
    access: 'own',
    body: z.strictObject({
      score: Score,
      comment: storableText(2000).optional(),
      address: EvmAddress.optional().describe('The wallet that will put it on chain; by default the one that paid'),
    }),
    answers: {
      201: Feedback.extend({ transaction: Transaction.optional().describe('For your wallet to send, if you wish') }),
    },
  },
  'GET /api/agents/:id/feedback': {
    summary: 'What hirers said of an agent, newest first',
    access: 'public',
    query: pageQuery(NUMBER_CURSOR),
    answers: { 200: z.object({ feedback: z.array(Feedback), next: Next }) },
  },
  'GET /api/feedback/:receiptHash': {
    summary: 'The ERC-8004 feedback file, byte for byte as it was hashed',
    access: 'public',
    answers: { 200: z.looseObject({}) },
    mayAnswerRaw: true,
  },
} as const satisfies RouteTable;
