import type { AgentListing } from './agent.ts';
import { ENGINE_NAMES } from './defaults.ts';
import type { Offer } from './money.ts';

// Clients work out a hire's price as the server does, so this file loads no schema.

export interface ModelRequest {
  task?: string | undefined;
  playbook?: unknown;
  model?: unknown;
  repair?: boolean | undefined;
  brain?: string | undefined;
}

/** An outside engine needs a model even if its first task comes later. */
export function asksForModel({ task, playbook, model, repair, brain = '' }: ModelRequest): boolean {
  return Boolean(model || repair || ENGINE_NAMES.includes(brain) || (task && playbook === undefined));
}

export const asksForOperatorModel = (request: ModelRequest): boolean =>
  asksForModel(request) && typeof request.model !== 'object';

type Listed = AgentListing['prices'][keyof AgentListing['prices']];

/** Returns the listed price that applies to a hire. */
export function findPrice(listed: Listed, request: ModelRequest): { usd: string; offers: Offer[] } | undefined {
  const { modelUsd, modelOffers } = listed ?? {};
  return modelUsd && modelOffers && asksForOperatorModel(request) ? { usd: modelUsd, offers: modelOffers } : listed;
}
