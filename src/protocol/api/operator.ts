import { z } from 'zod';
import { Ban, BanRequest, OverseenSession, Report } from '../abuse.ts';
import { Account } from '../account.ts';
import { storableText } from '../fields.ts';
import { ID_CURSOR, Next, NO_CONTENT, NUMBER_CURSOR, pageQuery, type RouteTable } from './route-spec.ts';

export const OPERATOR_ROUTES = {
  'GET /api/accounts': {
    summary: 'Every account',
    access: 'operator',
    query: pageQuery(ID_CURSOR),
    answers: { 200: z.object({ accounts: z.array(Account), next: Next }) },
  },
  'POST /api/accounts': {
    summary: 'Open an account for someone, whether or not sign-up is open',
    access: 'operator',
    body: z.strictObject({ address: z.string().trim().max(64).optional(), approved: z.boolean().default(false) }),
    answers: { 201: Account.extend({ signInUrl: z.string() }) },
  },
  'PATCH /api/accounts/:id': {
    summary: 'Approve an account, or take that back',
    access: 'operator',
    body: z.strictObject({ approved: z.boolean() }),
    answers: { 200: Account },
  },
  'POST /api/signing-keys': {
    summary: 'Sign receipts with a new key from now on. The old one is destroyed, and its public half stays listed',
    access: 'operator',
    answers: { 201: z.object({ kid: z.string() }) },
  },
} as const satisfies RouteTable;

export const MODERATION_ROUTES = {
  'GET /api/open-sessions': {
    summary: "Everyone's open sessions and who hired them, newest first",
    access: 'operator',
    query: pageQuery(ID_CURSOR),
    answers: { 200: z.object({ sessions: z.array(OverseenSession), next: Next }) },
  },
  'POST /api/sessions/:id/kill': {
    summary: "End anyone's session, with no refund, and unpublish it; safe to repeat",
    access: 'operator',
    answeredBy: 'session-node',
    answers: { 200: OverseenSession },
  },
  'POST /api/sessions/:id/reports': {
    summary: 'Report a session to the operator. Its hirer is not told',
    access: 'watch',
    body: z.strictObject({ text: storableText(2000) }),
    answers: NO_CONTENT,
  },
  'GET /api/reports': {
    summary: 'The open reports, oldest first',
    access: 'operator',
    query: pageQuery(NUMBER_CURSOR),
    answers: { 200: z.object({ reports: z.array(Report), next: Next }) },
  },
  'DELETE /api/reports/:reportId': {
    summary: 'Close a report, which deletes it',
    access: 'operator',
    answers: NO_CONTENT,
  },
  'GET /api/bans': {
    summary: 'The bans in force, newest first',
    access: 'operator',
    query: pageQuery(NUMBER_CURSOR),
    answers: { 200: z.object({ bans: z.array(Ban), next: Next }) },
  },
  'POST /api/bans': {
    summary: 'Ban an account, a wallet or a network address, and kill its open sessions; safe to repeat',
    access: 'operator',
    body: BanRequest,
    answers: { 201: Ban.extend({ killed: z.array(z.string()).describe('The ids of the sessions that it ended') }) },
  },
  'DELETE /api/bans/:banId': { summary: 'Lift a ban', access: 'operator', answers: NO_CONTENT },
} as const satisfies RouteTable;
