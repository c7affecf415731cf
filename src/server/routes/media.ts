import type { Route } from '../http/route.ts';
import type { Services } from '../services.ts';
import { streamRoute } from './stream.ts';

export function mediaRoutes(services: Services): Route[] {
  return [streamRoute(services)];
}
