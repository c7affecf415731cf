import { z } from 'zod';
import { SessionToken } from '../account.ts';
import { Secrets } from '../computer-settings.ts';
import { Dollars, IsoTime, storableText } from '../fields.ts';
import { HireRequest, Task } from '../hire.ts';
import { SignedReceipt } from '../receipt.ts';
import { InstructionResult } from '../result.ts';
import { HiredSession, IceServer, Outcome, Session, SessionStatus } from '../session.ts';
import { Delivery } from '../webhook.ts';
import { ID_CURSOR, Next, NO_CONTENT, pageQuery, type RouteTable, SESSION_RIGHTS } from './route-spec.ts';

export const SessionInfo = Session.extend({
  access: z.enum(SESSION_RIGHTS).describe('What you may do with it'),
  results: z.array(InstructionResult).describe('Each instruction with its result, oldest first'),
  iceServers: z.array(IceServer).describe('For WHEP'),
});
export type SessionInfo = z.infer<typeof SessionInfo>;

const MinutePayment = z.object({ minute: z.int(), state: z.enum(['held', 'settled']) });

export const SESSION_ROUTES = {
  'POST /api/sessions': {
    summary: "Hire an agent, or join a room's computer",
    access: 'public',
    scope: 'hire',
    answeredBy: 'free-node',
    needsDiskSpace: true,
    body: HireRequest,
    carriesFiles: true,
    answers: { 201: HiredSession, 202: HiredSession },
    mayAnswerRaw: true,
  },
  'GET /api/sessions': {
    summary: 'Your sessions, newest first; without an API key, the public ones',
    access: 'public',
    scope: 'read',
    admitsBanned: true,
    query: pageQuery(ID_CURSOR).extend({
      status: z.enum([...SessionStatus.options, 'ended']).optional(),
      outcome: Outcome.optional(),
      agentId: z.string().regex(ID_CURSOR, "must be an agent's id").optional(),
      roomId: z.string().regex(ID_CURSOR, "must be a room's id").optional(),
      search: storableText(200).optional().describe('Text in the task, in any case'),
      include: z.literal('public').optional().describe("Others' public sessions as well as your own"),
    }),
    answers: { 200: z.object({ sessions: z.array(Session), next: Next }) },
  },
  'GET /api/sessions/:id': {
    summary: 'One session',
    access: 'watch',
    admitsBanned: true,
    answeredBy: 'session-node-if-up',
    answers: { 200: SessionInfo },
  },
  'PATCH /api/sessions/:id': {
    summary: 'Unpublish a session, and cut off those who watch it without a token',
    access: 'own',
    body: z.strictObject({
      visibility: z.literal('private', 'must be "private": only a hire can make a session public'),
    }),
    answers: { 200: Session },
  },
  'DELETE /api/sessions/:id': {
    summary: "Erase an ended session's task, log, results, files, recording and receipt; safe to repeat",
    access: 'own',
    admitsErased: true,
    answers: NO_CONTENT,
  },
  'POST /api/sessions/:id/stop': {
    summary: 'End a session and get its receipt; safe to repeat',
    access: 'own',
    answers: { 200: Session.extend(SignedReceipt.shape) },
  },
  'POST /api/sessions/:id/instructions': {
    summary: 'Give the brain a follow-up',
    access: 'own',
    body: z.strictObject({ instruction: Task }),
    answers: {
      202: z.object({
        seq: z.int().describe('Its event. The first result whose `answers` is at least this answers it'),
      }),
    },
  },
  'POST /api/sessions/:id/secrets': {
    summary: 'Add secrets mid-run',
    access: 'own',
    body: z.strictObject({ secrets: Secrets }),
    answers: { 200: z.object({ names: z.array(z.string()) }) },
  },
  'PUT /api/sessions/:id/cap': {
    summary: "Raise, lower or remove a running session's spending cap",
    access: 'own',
    body: z.strictObject({ maxSpendUsd: Dollars.nullable().describe('For the whole session. Null is no cap') }),
    answers: { 200: Session },
  },
  'POST /api/sessions/:id/minutes/:n': {
    summary: 'Pay minute n over x402',
    access: 'own',
    params: z.object({ n: z.coerce.number().int().min(0).max(1_000_000) }),
    answers: { 200: MinutePayment, 202: MinutePayment },
  },
  'GET /api/sessions/:id/webhooks': {
    summary: "How the session's webhooks fared",
    access: 'own',
    answers: { 200: z.object({ deliveries: z.array(Delivery) }) },
  },
} as const satisfies RouteTable;

const Token = z.object({ id: z.string(), token: z.string(), scopes: z.array(z.string()), expiresAt: IsoTime });

export const TOKEN_ROUTES = {
  'GET /api/sessions/:id/tokens': {
    summary: "The session's tokens and unused links, without their secrets",
    access: 'own',
    query: pageQuery(ID_CURSOR),
    answers: { 200: z.object({ tokens: z.array(SessionToken), next: Next }) },
  },
  'POST /api/sessions/:id/tokens': {
    summary: 'Make a watch or control token for one of your own users',
    access: 'own',
    body: z.strictObject({
      name: storableText(100).optional().describe('To tell it by in the list'),
      scopes: z
        .array(z.enum(['watch', 'control']))
        .min(1)
        .max(2)
        .default(['watch']),
      ttlS: z.int().min(1).max(2_592_000).default(3600).describe('At most 30 days'),
    }),
    answers: { 201: Token },
  },
  'DELETE /api/sessions/:id/tokens/:tokenId': {
    summary: 'Revoke a token or a link with all that were made with it, and close their streams',
    access: 'own',
    answers: NO_CONTENT,
  },
  'POST /api/sessions/:id/control-links': {
    summary: 'Make a single-use link with which a person can take over',
    access: 'own',
    answers: { 201: z.object({ id: z.string(), controlUrl: z.string(), expiresAt: IsoTime }) },
  },
  'POST /api/tickets': {
    summary: "Exchange a control link's ticket for a control token",
    access: 'public',
    body: z.strictObject({ ticket: z.string().max(200) }),
    answers: { 201: Token },
  },
} as const satisfies RouteTable;
