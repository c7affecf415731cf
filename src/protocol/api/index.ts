import type { z } from 'zod';
import { KEY_ROUTES, SIGN_IN_ROUTES } from './accounts.ts';
import { AGENT_ROUTES, DIARY_ROUTES, FEEDBACK_ROUTES, REGISTRY_ROUTES } from './agents.ts';
import { BATCH_ROUTES } from './batches.ts';
import { CDP_ROUTES, DRIVING_ROUTES, TAKEOVER_ROUTES } from './driving.ts';
import { FILE_ROUTES } from './files.ts';
import { JOB_ROUTES } from './jobs.ts';
import { MEMORY_ROUTES, PLAYBOOK_ROUTES, PROFILE_ROUTES, SECRET_ROUTES, SKILL_ROUTES } from './library.ts';
import { MONEY_ROUTES } from './money.ts';
import { NOTIFICATION_ROUTES } from './notifications.ts';
import { OAUTH_ROUTES } from './oauth.ts';
import { MODERATION_ROUTES, OPERATOR_ROUTES } from './operator.ts';
import { PROVENANCE_ROUTES } from './provenance.ts';
import { ROOM_ROUTES } from './rooms.ts';
import { HEALTH_ROUTES, MCP_ROUTES } from './server.ts';
import { SESSION_ROUTES, TOKEN_ROUTES } from './sessions.ts';
import { RECORDING_ROUTES, STREAM_ROUTES, VIDEO_ROUTES, WALL_ROUTES } from './watching.ts';

/** The whole HTTP API. The server does not compile until each entry has a handler. */
export const ROUTES = {
  ...HEALTH_ROUTES,
  ...SESSION_ROUTES,
  ...DRIVING_ROUTES,
  ...TAKEOVER_ROUTES,
  ...TOKEN_ROUTES,
  ...CDP_ROUTES,
  ...FILE_ROUTES,
  ...ROOM_ROUTES,
  ...BATCH_ROUTES,
  ...STREAM_ROUTES,
  ...WALL_ROUTES,
  ...VIDEO_ROUTES,
  ...RECORDING_ROUTES,
  ...PROVENANCE_ROUTES,
  ...MONEY_ROUTES,
  ...PROFILE_ROUTES,
  ...SECRET_ROUTES,
  ...JOB_ROUTES,
  ...NOTIFICATION_ROUTES,
  ...PLAYBOOK_ROUTES,
  ...MEMORY_ROUTES,
  ...SKILL_ROUTES,
  ...SIGN_IN_ROUTES,
  ...KEY_ROUTES,
  ...MCP_ROUTES,
  ...OAUTH_ROUTES,
  ...AGENT_ROUTES,
  ...DIARY_ROUTES,
  ...REGISTRY_ROUTES,
  ...FEEDBACK_ROUTES,
  ...OPERATOR_ROUTES,
  ...MODERATION_ROUTES,
};

type Routes = typeof ROUTES;
type Data<Answer> = Answer extends z.ZodType ? z.output<Answer> : undefined;
type Values<Table> = Table[keyof Table];

/** The data that each route answers with, by "METHOD /path". The SDK and the site take their types from these. */
export type Answers = { [Name in keyof Routes]: Data<Values<Routes[Name]['answers']>> };

/** The JSON body that each route takes. */
export type Bodies = { [Name in keyof Routes]: Routes[Name] extends { body: infer Body } ? z.input<Body> : undefined };
