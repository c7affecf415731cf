import type { Context } from 'hono';
import { BoundedMap } from '../base/bounded-map.ts';
import { AgentComputerError, hasCode } from '../base/errors.ts';
import { type RouteSpec, SESSION_RIGHTS } from '../protocol/api/route-spec.ts';
import { assignRoom, findRoom, unsealSettings } from '../rooms/records.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { findOpenRecord } from '../sessions/records.ts';
import type { Arrival, ClusterSettings, PlacementRequest, Router } from './cluster.ts';
import type { Directory, Peer } from './directory.ts';
import { type NodeLinks, nodeUnavailable } from './node-links.ts';
import { readDirectArrival } from './one-process.ts';
import { passOn } from './pass-on.ts';
import { PEER_HEADERS, peerHeader } from './peer-headers.ts';

/** A hire is offered to this many nodes even if they look full, because their counts may be out of date. */
const FULL_NODES_TRIED = 3;
const REMEMBERED_SESSIONS = 50_000;

interface RouterParts {
  deps: Pick<Dependencies, 'db' | 'nodeId' | 'sealer' | 'heartbeat'>;
  directory: Directory;
  links: NodeLinks;
  settings: ClusterSettings;
  isRuntime: boolean;
}

/** `body` is given if this node has read it already. */
type Passing = Partial<Omit<Arrival, 'address'>> & { body?: string };

export class NodeRouter implements Router {
  readonly #parts: RouterParts;
  /** Holds the id of each node to which a hire is on its way from here, so that a burst of hires spreads out. */
  readonly #placing: string[] = [];
  readonly #computerNodes = new BoundedMap<string>(REMEMBERED_SESSIONS);

  constructor(parts: RouterParts) {
    this.#parts = parts;
  }

  readArrival(c: Context): Arrival {
    const direct = readDirectArrival(c, this.#parts.settings);
    if (!this.#parts.isRuntime) return direct;
    const isSet = (name: keyof typeof PEER_HEADERS): boolean => this.#isFromPeer(c) && peerHeader(c, name) === '1';
    return {
      address: peerHeader(c, 'client') ?? direct.address,
      isCounted: isSet('counted'),
      isSecondChoice: isSet('secondChoice'),
      allowsQueue: !isSet('noQueue'),
    };
  }

  async toHolder(c: Context, { access, answeredBy, usesComputer }: RouteSpec): Promise<Response | undefined> {
    if (this.#isFromPeer(c)) return undefined;
    const id = c.req.param('id') ?? '';
    if (answeredBy === 'mcp-node') return this.#toMcpNode(c);
    if (access === 'member' || access === 'room-owner') return this.#toRoomNode(c, id, {});
    if (usesComputer) return this.#toComputerNode(c, id);
    const isAboutSession = answeredBy?.startsWith('session-node') ?? SESSION_RIGHTS.some((right) => right === access);
    const session = isAboutSession && (await findOpenRecord(this.#parts.deps.db, { id }));
    if (!session) return undefined;
    const passing = this.#toNode(c, session.nodeId, {});
    return answeredBy === 'session-node-if-up' ? passing.catch(ignoreUnavailable) : passing;
  }

  async toStreamNode(c: Context, nodeId: string): Promise<Response | undefined> {
    return this.#isFromPeer(c) ? undefined : this.#toNode(c, nodeId, { isCounted: true }).catch(ignoreUnavailable);
  }

  /** Offers the request to the nodes, emptiest first. A hire that may queue does so only once none of them had a slot. */
  async toFreeNode(
    c: Context,
    { roomId, queueTimeoutS, ...wanted }: PlacementRequest,
    body: string,
  ): Promise<Response | undefined> {
    if (this.#isFromPeer(c)) return undefined;
    if (roomId) return this.#toRoomNode(c, roomId, { body, isCounted: true });
    const ranked = this.#rank(wanted, await this.#parts.directory.refresh());
    const nodes = ranked.filter((peer, index) => index < FULL_NODES_TRIED || this.#countFreeSlots(peer) > 0);
    const rounds = queueTimeoutS ? [false, true] : [false];
    const offers = rounds.flatMap((allowsQueue) => nodes.map(({ id }) => ({ id, allowsQueue })));
    let refusal: Response | undefined;
    for (const { id, allowsQueue } of offers) {
      this.#placing.push(id);
      const answer = await this.#passOn(c, id, { body, isCounted: true, allowsQueue, isSecondChoice: Boolean(refusal) })
        .catch(ignoreUnsent)
        .finally(() => this.#placing.splice(this.#placing.indexOf(id), 1));
      if (answer && !(await isFullOrLeaving(answer))) return answer;
      refusal = answer ?? refusal;
    }
    if (refusal) return refusal;
    throw nodeUnavailable(false);
  }

  /** An MCP tool's calls in this process have no connection of their own, and may be about any node's session. */
  #isFromPeer(c: Context): boolean {
    return this.#parts.isRuntime && 'outgoing' in c.env;
  }

  /** The count is below zero for a node with a queue. */
  #countFreeSlots({ id, computers }: Peer): number {
    return (computers ? computers.slots - computers.sessions : 0) - this.#placing.filter((each) => each === id).length;
  }

  /** Ranks the nodes that take hires. If none has such a computer, any other can tell the hirer why it has none. */
  #rank({ tier, windowed }: PlacementRequest, peers: Peer[]): [Peer, ...Peer[]] {
    const able = peers.filter(({ computers }) =>
      windowed && tier === 'browser' ? computers?.windowed?.available : computers?.tiers.includes(tier),
    );
    const [best, ...others] = (able.length > 0 ? able : peers)
      .filter(({ computers, isDraining }) => !isDraining && computers)
      .toSorted((one, other) => this.#countFreeSlots(other) - this.#countFreeSlots(one));
    if (best) return [best, ...others];
    const message = 'No runtime node is taking hires. The operator starts one with "agent-computer node".';
    throw new AgentComputerError('at_capacity', message, { retryAfterS: 5 });
  }

  /** A computer never moves, so its node is looked up once. That node also knows when the session has ended. */
  async #toComputerNode(c: Context, id: string): Promise<Response | undefined> {
    const { deps, directory } = this.#parts;
    const known = this.#computerNodes.get(id);
    const isUp = known !== undefined && (await directory.findAddress(known));
    const nodeId = isUp ? known : (await findOpenRecord(deps.db, { id }))?.nodeId;
    if (!nodeId) return undefined;
    this.#computerNodes.set(id, nodeId);
    return this.#toNode(c, nodeId, {}).catch((error) => {
      this.#computerNodes.delete(id);
      throw error;
    });
  }

  async #toRoomNode(c: Context, id: string, passing: Passing): Promise<Response | undefined> {
    const { deps, directory } = this.#parts;
    let room = await findRoom(deps.db, id);
    if (room && !(room.nodeId && (await directory.findAddress(room.nodeId)))) {
      const [best] = this.#rank(unsealSettings(deps, room), await directory.refresh());
      await assignRoom(deps, id, best.id);
      room = await findRoom(deps.db, id);
    }
    return room?.nodeId ? this.#toNode(c, room.nodeId, passing) : undefined;
  }

  /** An MCP connection keeps its sessions' tokens in memory, so it stays on one runtime node, which its id names. */
  async #toMcpNode(c: Context): Promise<Response | undefined> {
    const { directory } = this.#parts;
    const [nodeId] = c.req.header('mcp-session-id')?.split('.') ?? [];
    if (nodeId === undefined)
      return this.#toNode(c, this.#rank({ tier: 'browser' }, await directory.refresh())[0].id, {});
    // If that node is gone, this one answers that there is no such connection, and the client makes another.
    return (await directory.findAddress(nodeId)) && this.#toNode(c, nodeId, {});
  }

  async #toNode(c: Context, nodeId: string, passing: Passing): Promise<Response | undefined> {
    return nodeId === this.#parts.deps.nodeId && this.#parts.isRuntime ? undefined : this.#passOn(c, nodeId, passing);
  }

  async #passOn(
    c: Context,
    id: string,
    { body, isCounted, isSecondChoice, allowsQueue = true }: Passing,
  ): Promise<Response> {
    const headers = {
      [PEER_HEADERS.client]: this.readArrival(c).address,
      [PEER_HEADERS.counted]: isCounted ? '1' : '0',
      [PEER_HEADERS.secondChoice]: isSecondChoice ? '1' : '0',
      [PEER_HEADERS.noQueue]: allowsQueue ? '0' : '1',
    };
    return passOn(c, this.#parts.links, await this.#parts.directory.requireAddress(id), { headers, text: body });
  }
}

function ignoreUnavailable(error: unknown): undefined {
  if (hasCode(error, 'node_unavailable')) return undefined;
  throw error;
}

function ignoreUnsent(error: unknown): undefined {
  if (hasCode(error, 'node_unavailable') && !error.detail?.wasSent) return undefined;
  throw error;
}

/** A node refuses for either reason before it takes any money, so another node may be tried. */
async function isFullOrLeaving(answer: Response): Promise<boolean> {
  return answer.status === 503 && ['at_capacity', 'shutting_down'].includes((await answer.clone().json()).error);
}
