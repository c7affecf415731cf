import type { VNode } from 'preact';
import { type AgentListing, formatAmount, type Session } from '../../sdk/index.ts';
import type { Tone } from './states.tsx';

type SessionState = Pick<Session, 'status' | 'needsHuman'> & Partial<Pick<Session, 'outcome'>>;

function badgeOf({ status, needsHuman, outcome }: SessionState): [string, Tone | 'live'] {
  if (status === 'provisioning') return ['Starting', 'plain'];
  if (status === 'live') return needsHuman ? ['Needs a person', 'warn'] : ['Live', 'live'];
  if (outcome === 'succeeded') return ['Done', 'good'];
  if (status === 'killed') return ['Cut off', 'bad'];
  if (status === 'failed' || outcome === 'failed') return ['Failed', 'bad'];
  return [outcome === 'stopped' ? 'Stopped' : 'Ended', 'plain'];
}

export function Status({ session }: { session: SessionState }): VNode {
  const [text, tone] = badgeOf(session);
  return <span class={`badge ${tone}`}>{text}</span>;
}

/** Shows an agent's initial, in a colour that follows from its id. */
export function Monogram({ agent, isLarge }: { agent: { id: string; name: string }; isLarge?: boolean }): VNode {
  const hue = [...agent.id].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  return (
    <span class={isLarge ? 'monogram large' : 'monogram'} style={{ '--hue': hue }} aria-hidden="true">
      {[...agent.name][0]?.toUpperCase()}
    </span>
  );
}

export function describeModel({ model }: AgentListing, serverHasModel: boolean): string {
  return model ?? `Playbooks only: ${serverHasModel ? 'the model is for approved accounts' : 'no model is set'}`;
}

/** Gives one minute's price in each asset. */
export function describePrice(agent: AgentListing, tier: Session['tier'], isTest: boolean): string {
  const { usd = '0', offers = [], modelOffers } = agent.prices[tier] ?? {};
  if (offers.length === 0) return Number(usd) === 0 ? 'Free' : `$${usd} a minute, but no network takes payments now`;
  const inWords = (each: typeof offers): string =>
    [...new Set(each.map((offer) => formatAmount(offer.amount, offer, isTest)))].join(' or ');
  const withModel = agent.hasModel && modelOffers?.length ? `; with the model, ${inWords(modelOffers)}` : '';
  return `${inWords(offers)} a minute${withModel}`;
}
