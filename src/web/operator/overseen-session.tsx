import type { VNode } from 'preact';
import type { BanKind, OverseenSession } from '../../protocol/abuse.ts';
import { call } from '../api.ts';
import { formatTime, TIERS } from '../format.ts';
import { Link } from '../navigation.tsx';
import { DangerButton } from '../ui/buttons.tsx';
import { Status } from '../ui/marks.tsx';
import { useVisitor } from '../visitor.ts';

/** Shows a session to the operator, with the ways to end it and to ban its hirer. */
export function OverseenRow({ session, onChange }: { session: OverseenSession; onChange(): void }): VNode {
  const { id, agent, tier, visibility, status, endReason, task, hirer, createdAt } = session;
  const isOwn = hirer.account === useVisitor().account?.id;
  const names = Object.entries(hirer).filter((name): name is [BanKind, string] => name[1] !== null);
  const danger = (label: string, of: string, work: () => Promise<unknown>): VNode => (
    <DangerButton key={label} label={label} of={of} onPress={() => work().then(onChange)} />
  );
  return (
    <div class="stack">
      <div>
        <div class="row spread">
          <strong class="clip">
            {visibility === 'public' || isOwn ? <Link href={`/live/${id}`}>{task ?? id}</Link> : id}
          </strong>
          <Status session={{ status, needsHuman: null }} />
        </div>
        <p class="muted small">{[visibility, agent.name, TIERS[tier], formatTime(createdAt)].join(' · ')}</p>
        <p class="muted small">Hired by {isOwn ? 'you' : names.map((name) => name.join(' ')).join(' · ')}</p>
      </div>
      <div class="row wrap">
        {!endReason && danger('Kill', id, () => call('POST /api/sessions/:id/kill', { id }))}
        {!isOwn &&
          names.map(([kind, subject]) =>
            danger(`Ban ${kind}`, subject, () => call('POST /api/bans', { json: { kind, subject } })),
          )}
      </div>
    </div>
  );
}
