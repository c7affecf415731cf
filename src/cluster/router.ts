import type { Context } from 'hono';
import { AgentComputerError, hasCode } from '../base/errors.ts';
import type { Tier } from '../protocol/computer-settings.ts';
import { assignRoom, findRoom, unsealSettings } from '../rooms/records.ts';
import type { RateLimits } from '../server/http/rate-limits.ts';
import type { RouteSpec } from '../server/http/route.ts';
import { SILENT_MS } from '../sessions/database-health.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { type Directory, type Peer, rankFor } from './directory.ts';
import { type NodeLinks, nodeUnavailable } from './node-links.ts';
import { passOn } from './pass-on.ts';
import { PEER_HEADERS, peerHeader } from './peer-headers.ts';
import type { Placement } from './placement.ts';

const NODES_TRIED = 3;
const STREAM = '/api/sessions/:id/stream';
/** The database and the store can answer these while a session's node cannot. */
const READABLE_ANYWHERE = ['', '/events', '/files', '/files/:name{.+}'].map((rest) => `/api/sessions/:id${rest}`);

/** What a request that starts a computer, or joins one, asks for. */
export interface Wish {
  tier: Tier;
  roomId?: string | undefined;
}

interface Parts {
  deps: Dependencies;
  directory: Directory;
  links: NodeLinks;
  placement: Placement;
  limits: RateLimits;
  isRuntime: boolean;
  /** On a runtime node. */
  releasePromise(promiseId: string): void;
}

interface Extras {
  text?: string;
  isCounted?: boolean;
  promiseId?: string | undefined;
}

/** Says which node answers a request. Each method resolves undefined if this one should. */
export class Router {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  isCounted(c: Context): boolean {
    return this.#isFromPeer(c) && peerHeader(c, 'counted') !== undefined;
  }

  /** Before any check, since the node that holds a session, a room or an MCP connection makes them all. */
  async toHolder(c: Context, { path, method }: RouteSpec): Promise<Response | undefined> {
    const id = c.req.param('id') ?? '';
    if (this.#isFromPeer(c) || id.includes('\0')) return undefined;
    if (path === '/mcp') return this.#toMcpNode(c);
    if (path.startsWith('/api/rooms/:id')) return this.#toRoomNode(c, id, {});
    if (!path.startsWith('/api/sessions/:id') || path === STREAM) return undefined;
    const open = this.#parts.deps.db.selectFrom('sessions').select('nodeId').where('endedAt', 'is', null);
    const session = await open.where('id', '=', id).executeTakeFirst();
    const passing = session && this.#toNode(c, session.nodeId, {});
    return method === 'get' && READABLE_ANYWHERE.includes(path) ? passing?.catch(unlessUnavailable) : passing;
  }

  /** For a stream that needs more than Redis carries. If its node is down, this one still has the log. */
  async toStreamNode(c: Context, nodeId: string): Promise<Response | undefined> {
    return this.#isFromPeer(c) ? undefined : this.#toNode(c, nodeId, { isCounted: true }).catch(unlessUnavailable);
  }

  /** A hire travels whole, secrets and all, straight to its node: only the wish for a place goes through the queue. */
  async toFreeNode(c: Context, { tier, roomId }: Wish, text: string, isHire: boolean): Promise<Response | undefined> {
    if (this.#isFromPeer(c)) return undefined;
    if (roomId) return this.#toRoomNode(c, roomId, { text, isCounted: true });
    const ranked = await this.#candidates(tier);
    const hasRoom = ranked.some(({ computers }) => computers && computers.sessions < computers.places);
    const place = isHire && hasRoom ? await this.#parts.placement.ask(tier) : undefined;
    const ids = [...new Set([...(place ? [place.nodeId] : []), ...ranked.map(({ id }) => id)])].slice(0, NODES_TRIED);
    for (const id of ids) {
      const extras = { text, isCounted: true, promiseId: id === place?.nodeId ? place.promiseId : undefined };
      const passing = this.#passOn(c, id, extras);
      if (id === ids.at(-1)) return passing;
      const answer = await passing.catch(unlessUnsent);
      if (answer && !(await isFullOrLeaving(answer))) return answer;
    }
    return undefined;
  }

  /** Call on a runtime node once a hire has been answered. */
  settlePromise(c: Context): void {
    const promiseId = this.#isFromPeer(c) && peerHeader(c, 'promise');
    if (promiseId) this.#parts.releasePromise(promiseId);
  }

  /** An MCP tool's calls in this process have no connection of their own, and may be about any node's session. */
  #isFromPeer(c: Context): boolean {
    return this.#parts.isRuntime && 'outgoing' in c.env;
  }

  /** With no node for that tier, any other says in words why it has none. */
  async #candidates(tier: Tier): Promise<Peer[]> {
    const peers = await this.#parts.directory.fresh();
    const isOffered = peers.some(({ computers }) => computers?.tiers.includes(tier));
    const ranked = rankFor(isOffered ? tier : 'browser', peers);
    if (ranked.length > 0) return ranked;
    const message = 'No runtime node is taking hires. The operator starts one with "agent-computer node".';
    throw new AgentComputerError('at_capacity', message, { retryAfterS: 5 });
  }

  async #toRoomNode(c: Context, id: string, extras: Extras): Promise<Response | undefined> {
    const { deps } = this.#parts;
    const room = await findRoom(deps.db, id);
    if (!room) return undefined;
    const now = deps.clock.now();
    if (room.heartbeatAt.getTime() >= now - SILENT_MS) return this.#toNode(c, room.nodeId, extras);
    const [best] = (await this.#candidates(unsealSettings(deps, room).tier)) as [Peer];
    return this.#toNode(c, (await assignRoom(deps.db, id, best.id, now)) ?? best.id, extras);
  }

  /** A connection keeps its sessions' tokens, so it lives on a runtime node, whose id begins its own. */
  async #toMcpNode(c: Context): Promise<Response | undefined> {
    const [holder] = c.req.header('mcp-session-id')?.split('.') ?? [];
    if (holder === undefined) return this.#toNode(c, ((await this.#candidates('browser')) as [Peer])[0].id, {});
    // This node then answers that there is no such connection, and the client makes another.
    if (!(await this.#parts.directory.find(holder))?.computers) return undefined;
    return this.#toNode(c, holder, {});
  }

  async #toNode(c: Context, nodeId: string, extras: Extras): Promise<Response | undefined> {
    return nodeId === this.#parts.deps.nodeId && this.#parts.isRuntime ? undefined : this.#passOn(c, nodeId, extras);
  }

  async #passOn(c: Context, id: string, { text, isCounted, promiseId }: Extras): Promise<Response> {
    const { directory, links, limits } = this.#parts;
    const url = (await directory.find(id))?.computers?.url;
    if (!url) throw nodeUnavailable(false);
    const headers = {
      [PEER_HEADERS.client]: limits.addressOf(c),
      ...(isCounted && { [PEER_HEADERS.counted]: '1' }),
      ...(promiseId && { [PEER_HEADERS.promise]: promiseId }),
    };
    return passOn(c, links, { id, url }, { headers, text });
  }
}

function unlessUnavailable(error: unknown): undefined {
  if (hasCode(error, 'node_unavailable')) return undefined;
  throw error;
}

function unlessUnsent(error: unknown): undefined {
  if (hasCode(error, 'node_unavailable') && !error.detail?.wasSent) return undefined;
  throw error;
}

/** Both are refused before any money is taken, so another node may be tried. */
async function isFullOrLeaving(answer: Response): Promise<boolean> {
  return answer.status === 503 && ['at_capacity', 'shutting_down'].includes((await answer.clone().json()).error);
}
