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

/** Gives one minute's price in each asset. */
export function describePrice(agent: AgentListing, tier: Session['tier'], isTest: boolean): string {
  const amounts = agent.prices[tier]?.offers.map((offer) => formatAmount(offer.amount, offer, isTest)) ?? [];
  return amounts.length > 0 ? `${[...new Set(amounts)].join(' or ')} a minute` : 'Free';
}
