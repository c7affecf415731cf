import { SendQueues } from '../../media/send-queues.ts';
import type { Route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { recordingRoute } from './recording.ts';
import { streamRoute } from './stream.ts';
import { videoRoute } from './video.ts';
import { whepRoutes } from './whep.ts';

export function mediaRoutes(services: Services): Route[] {
  const queues = new SendQueues();
  return [
    streamRoute(services, queues),
    videoRoute(services, queues),
    ...whepRoutes(services),
    recordingRoute(services),
  ];
}
