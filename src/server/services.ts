import type { Commerce } from '../commerce/index.ts';
import type { ServerInfo } from '../protocol/server-info.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import type { Rooms } from '../sessions/rooms/rooms.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { Registry } from './chain-services.ts';
import type { Answers } from './http/answers.ts';
import type { RateLimits } from './http/rate-limits.ts';
import type { Settings } from './settings.ts';

/** What routes work with. */
export interface Services extends Dependencies {
  settings: Settings;
  /** The address in links. */
  url: string;
  /** Differs on each start. */
  instance: string;
  info: ServerInfo;
  sessions: Sessions;
  rooms: Rooms;
  commerce: Commerce;
  answers: Answers;
  limits: RateLimits;
  registry: Registry | undefined;
}
