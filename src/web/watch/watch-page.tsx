import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { describeCost, type SessionHandle, type SessionInfo } from '../../sdk/index.ts';
import { messageOf, useLoaded } from '../api.ts';
import { Link, useTitle } from '../navigation.tsx';
import { driverOf, Notice, Status, titleOf } from '../parts.tsx';
import { BrowserBar } from './browser-bar.tsx';
import { openLink } from './open-link.ts';
import { ReceiptCard, ResultCard } from './outcome.tsx';
import { Screen } from './screen.tsx';
import { Steps } from './steps.tsx';
import { useStream } from './use-stream.ts';
import { useTakeover } from './use-takeover.ts';

interface Props {
  id: string;
  onPayment(): void;
}

export function WatchPage({ id, onPayment }: Props): VNode {
  const { value, error } = useLoaded(async () => {
    const session = await openLink(id);
    return { session, first: await session.info() };
  });
  useTitle(value ? titleOf(value.first).slice(0, 60) : 'Session');
  if (value) return <Theater {...value} onPayment={onPayment} />;
  if (!error) return <p class="muted">Loading…</p>;
  return (
    <div class="narrow">
      <h1>This session cannot be shown</h1>
      <Notice tone="warn">{messageOf(error)}</Notice>
      <Link href="/live">See your sessions</Link>
    </div>
  );
}

function coverOf(info: SessionInfo, hasFrame: boolean, isHolding: boolean): string | undefined {
  if (info.endedAt) return hasFrame ? undefined : 'This session has ended.';
  if (info.status === 'provisioning') return 'Getting a computer…';
  const isAnothers = info.control.holder?.kind === 'person' && !isHolding;
  return isAnothers ? 'A person has control. Only they see the screen until they hand back.' : undefined;
}

function Theater({
  session,
  first,
  onPayment,
}: {
  session: SessionHandle;
  first: SessionInfo;
  onPayment(): void;
}): VNode {
  const { value: info = first, reload } = useLoaded(() => session.info());
  const [problem, setProblem] = useState<string>();
  const showProblem = (error: unknown): void => setProblem(messageOf(error));
  const takeover = useTakeover(session, showProblem);
  const { frame, events, link } = useStream(session, (event) => {
    if (first.endedAt) return;
    if (['lifecycle', 'payment', 'control'].includes(event.kind) || (event.kind === 'log' && event.result)) reload();
    if (event.kind === 'payment') onPayment();
    if (event.kind === 'action' && event.ok) setProblem(undefined);
  });
  const isLive = info.status === 'live';
  const isHolding = isLive && takeover.isHolding;

  return (
    <div class="stack">
      <div class="heading">
        <div>
          <h1>{titleOf(info)}</h1>
          <p class="muted">
            <Status status={info.status} /> {info.agent.name} · {driverOf(info)} · {describeCost(info)}
          </p>
        </div>
        <div class="row">
          {isLive && info.access !== 'watch' && (
            <button
              type="button"
              class={info.needsHuman ? 'primary' : ''}
              onClick={isHolding ? takeover.handBack : takeover.take}
            >
              {isHolding ? 'Hand back' : 'Take over'}
            </button>
          )}
          {!info.endedAt && info.access === 'own' && (
            <button type="button" onClick={() => session.stop().catch(showProblem)}>
              Stop
            </button>
          )}
          {info.endedAt && info.access === 'own' && (
            <Link href="/hire" class="button">
              Hire again
            </Link>
          )}
        </div>
      </div>
      {info.needsHuman && <Notice tone="warn">The agent needs a person: {info.needsHuman.reason}</Notice>}
      {isHolding && <Notice>You have control: click and type on the picture. What you type is not logged.</Notice>}
      {isHolding && <BrowserBar takeover={takeover} />}
      {link === 'reconnecting' && !info.endedAt && <Notice tone="warn">The connection broke. Reconnecting…</Notice>}
      {link === 'lost' && <Notice tone="bad">The connection is lost. Reload this page to try again.</Notice>}
      {problem && <Notice tone="bad">{problem}</Notice>}
      {(info.endedAt || info.result) && (
        <div class="outcome">
          <ResultCard info={info} />
          {info.endedAt && <ReceiptCard session={session} />}
        </div>
      )}
      <div class="theater">
        <Screen
          frame={frame}
          cover={coverOf(info, Boolean(frame), isHolding)}
          send={isHolding ? takeover.send : undefined}
        />
        <Steps events={events} />
      </div>
    </div>
  );
}
