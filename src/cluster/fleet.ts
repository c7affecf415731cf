import { AgentComputerError, invalidField } from '../base/errors.ts';
import { Documents } from '../documents/documents.ts';
import type { Isolation } from '../protocol/computer-settings.ts';
import type { Runtime } from '../runtime/index.ts';
import type { NodeComputers } from '../store/tables/nodes.ts';
import type { Directory } from './directory.ts';

function refuse(): never {
  throw new AgentComputerError('at_capacity', 'An API node runs no computers.', { retryAfterS: 5 });
}

export type Fleet = Runtime & { readonly hasVideo: boolean };

/** An API node's runtime: it describes the runtime nodes' computers, and has none of its own. */
export function createFleet(directory: Directory): Fleet {
  const all = (): NodeComputers[] => directory.peers.flatMap(({ computers }) => computers ?? []);
  const withDesktops = (): NodeComputers | undefined => all().find(({ tiers }) => tiers.includes('desktop'));
  const documents = new Documents();
  return {
    documents,
    /** This is the weakest isolation of any node, since a hirer does not choose a node. */
    get isolation(): Isolation {
      return all().find(({ isolation }) => isolation !== 'jail')?.isolation ?? 'jail';
    },
    get tiers() {
      return withDesktops()?.tiers ?? (['browser'] as const);
    },
    get desktop() {
      return (withDesktops() ?? all()[0])?.desktop ?? { isolation: null, missing: 'no runtime node is up' };
    },
    get windowed() {
      const offers = all().flatMap(({ windowed }) => windowed ?? []);
      const none = { available: false, missing: 'no runtime node that has them is up' };
      return offers.find(({ available }) => available) ?? offers[0] ?? none;
    },
    get hasVideo() {
      return all().some(({ video }) => video);
    },
    isolationNote: null,
    hasCapacity: () => false,
    /** An API node checks only work that it stores for later. The node that runs it checks the rest. */
    requireSupport({ tier, windowed }) {
      const missing = tier === 'desktop' ? !withDesktops() : windowed && !this.windowed.available;
      if (missing)
        throw invalidField(tier === 'desktop' ? 'tier' : 'windowed', 'no runtime node that is up has such a computer.');
    },
    reserve: refuse,
    queue: refuse,
    warmed: async () => {},
    close: () => documents.close(),
  };
}
