import type { Observation, ObservationQuery } from '../../../protocol/observation.ts';
import type { Scrub } from '../observation/element-text.ts';
import { addHeaderLine, type Read } from '../observation/header-line.ts';
import type { ObstacleFinder } from './obstacle-finder.ts';

const OBSTACLE_SHARE = 0.5;

interface Parts {
  read: Read;
  obstacles: ObstacleFinder;
  scrub: Scrub;
}

/** An obstacle that goes by itself is waited out, and one that stays is told in the header. */
export async function readWithObstacle(
  { read, obstacles, scrub }: Parts,
  query: ObservationQuery,
  signal: AbortSignal,
  mayWait: boolean,
): Promise<Observation> {
  const first = await read(query);
  const { obstacle: found, hasWaited } = await obstacles.find(signal, mayWait);
  const page = hasWaited ? await read(query) : first;
  if (!found) return page;
  const obstacle = { ...found, message: scrub(found.message) };
  return { ...(await addHeaderLine(read, page, query, obstacle.message, OBSTACLE_SHARE)), obstacle };
}
