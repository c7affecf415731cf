import { z } from 'zod';
import { SessionEvent } from '../event.ts';
import { Bundle, EventProof, SignedCheckpoint } from '../proofs.ts';
import { SignedReceipt } from '../receipt.ts';
import { Next, type RouteTable, Seq } from './route-spec.ts';

export const PROVENANCE_ROUTES = {
  'GET /api/sessions/:id/events': {
    summary: "The session's log",
    access: 'watch',
    admitsBanned: true,
    answeredBy: 'session-node-if-up',
    query: z.object({
      cursor: Seq.optional().describe('`next` of the page before: the seq of the last event that you have'),
      limit: z.coerce.number().int().min(1).max(5000).default(1000),
    }),
    answers: { 200: z.object({ events: z.array(SessionEvent), next: Next }) },
  },
  'GET /api/sessions/:id/receipt': {
    summary: 'The signed receipt of an ended session',
    access: 'watch',
    admitsBanned: true,
    answers: { 200: SignedReceipt },
  },
  'GET /api/sessions/:id/bundle': {
    summary: 'The receipt with the whole log, its anchors and its diary entry, for `verify`',
    access: 'watch',
    admitsBanned: true,
    answers: { 200: Bundle },
    mayAnswerRaw: true,
  },
  'GET /api/sessions/:id/events/:seq/proof': {
    summary: 'The receipt with one event and the proof that it belongs, for `verify`',
    access: 'watch',
    admitsBanned: true,
    params: z.object({ seq: Seq }),
    answers: { 200: SignedReceipt.extend({ proof: EventProof }) },
  },
  'GET /api/sessions/:id/checkpoint': {
    summary: 'The signed root of the log so far. The stream sends these too',
    access: 'watch',
    answers: { 200: SignedCheckpoint },
  },
  'GET /api/sessions/:id/playbook': {
    summary: "The session's steps as a playbook, which replays with no model",
    access: 'own',
    query: z.object({ format: z.enum(['json', 'yaml']).default('json') }),
    answers: { 200: z.object({ playbook: z.record(z.string(), z.unknown()) }) },
    mayAnswerRaw: true,
  },
  'GET /api/agents/:id/signature-directory': {
    summary: "The key that signs the requests of this agent's browsers (Web Bot Auth)",
    access: 'public',
    admitsBanned: true,
    answers: { 200: z.object({ keys: z.array(z.looseObject({})) }) },
    mayAnswerRaw: true,
  },
  'GET /.well-known/jwks.json': {
    summary: 'The keys that sign receipts, retired ones included',
    access: 'public',
    admitsBanned: true,
    answers: { 200: z.object({ keys: z.array(z.looseObject({})) }) },
  },
} as const satisfies RouteTable;
