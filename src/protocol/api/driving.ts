import { z } from 'zod';
import { Action } from '../action.ts';
import { Batch, BatchOutcome } from '../batch.ts';
import { IsoTime } from '../fields.ts';
import { ActionOutcome, Observation, ObservationQuery, OutcomeQuery } from '../observation.ts';
import { PageLog, PageLogQuery } from '../page-log.ts';
import { ProfileListing } from '../profile.ts';
import { DeliveredReply, Reply } from '../reply.ts';
import type { RouteTable } from './route-spec.ts';

const Fence = z.coerce.number().int().min(0).describe("A person's grant, from POST .../control");
const lease = z.string().max(64).optional().describe("On a room's computer: your lease");

/** Says whether the caller drives as a person who took over, under a room's lease, or as an ordinary program. */
export const DriverQuery = z.object({ fence: Fence.optional(), lease });
export type DriverQuery = z.infer<typeof DriverQuery>;

export const DRIVING_ROUTES = {
  'GET /api/sessions/:id/observation': {
    summary: 'What is on the page',
    access: 'control',
    admitsMembers: true,
    usesComputer: true,
    query: ObservationQuery.extend(DriverQuery.shape),
    answers: { 200: Observation },
  },
  'POST /api/sessions/:id/actions': {
    summary: 'Do one action; a person adds their `fence` to it',
    access: 'control',
    admitsMembers: true,
    usesComputer: true,
    query: OutcomeQuery.extend({ lease }),
    body: z.looseObject({ fence: Fence.optional() }),
    documentedBody: Action,
    answers: { 200: ActionOutcome },
  },
  'POST /api/sessions/:id/batches': {
    summary: 'Do several actions in order, stop at the first that fails, and observe once',
    access: 'control',
    admitsMembers: true,
    usesComputer: true,
    query: OutcomeQuery.extend({ lease }),
    body: Batch.extend({ fence: Fence.optional() }),
    answers: { 200: BatchOutcome },
  },
  'GET /api/sessions/:id/page-log': {
    summary: "The latest requests and console messages of the browser's pages",
    access: 'control',
    admitsMembers: true,
    usesComputer: true,
    query: PageLogQuery.extend(DriverQuery.shape),
    answers: { 200: PageLog },
  },
  'GET /api/sessions/:id/screenshot': {
    summary: 'A picture of the screen',
    access: 'control',
    admitsMembers: true,
    usesComputer: true,
    query: DriverQuery,
    answers: { 200: 'image/jpeg' },
  },
} as const satisfies RouteTable;

export const TAKEOVER_ROUTES = {
  'POST /api/sessions/:id/control': {
    summary: 'Take over as a person; with your `fence`, keep the grant from expiring',
    access: 'control',
    body: z.strictObject({ fence: Fence.optional() }),
    answers: { 200: z.object({ fence: z.int() }) },
  },
  'DELETE /api/sessions/:id/control': {
    summary: 'Hand control back',
    access: 'control',
    query: z.object({ fence: Fence }),
    answers: { 200: z.object({}) },
  },
  'POST /api/sessions/:id/reply': {
    summary: 'Answer a request for a person in words or with a secret, without taking over',
    access: 'control',
    body: Reply,
    answers: { 200: DeliveredReply },
  },
  'POST /api/sessions/:id/login': {
    summary: 'End a guided login: save the profile, or cancel',
    access: 'control',
    body: z.strictObject({ save: z.boolean() }),
    answers: { 200: z.object({ profile: ProfileListing.nullable() }) },
  },
  'GET /api/sessions/:id/input': {
    summary: "A WebSocket for a person's input. Its first message carries a token that may control the session",
    access: 'public',
    authentication: 'first-message',
    answeredBy: 'session-node',
    answers: { 101: null },
  },
} as const satisfies RouteTable;

export const CDP_ROUTES = {
  'GET /api/sessions/:id/cdp': {
    summary: 'A WebSocket that speaks the DevTools protocol, for Playwright and Puppeteer',
    access: 'own',
    admitsMembers: true,
    authentication: 'header-or-cdp-ticket',
    query: z.object({ ticket: z.string().optional().describe('In place of the Authorization header'), lease }),
    answers: { 101: null },
  },
  'POST /api/sessions/:id/cdp-tickets': {
    summary: 'Make a CDP URL that works once, within a minute, with no header',
    access: 'own',
    admitsMembers: true,
    query: z.object({ lease }),
    answers: { 201: z.object({ cdpUrl: z.string(), expiresAt: IsoTime }) },
  },
} as const satisfies RouteTable;
