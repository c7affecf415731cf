import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../base/errors.ts';
import type { SessionInfo } from '../../sdk/index.ts';
import { call, codeOf } from '../api.ts';
import { driverOf, formatTime, TIERS, titleOf } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link, useLocation, useTitle } from '../navigation.tsx';
import { Embedded, useViewerEvent, ViewChoice } from '../ui/elements.tsx';
import { Await, NotFound } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { AgentCard } from './agent-card.tsx';
import { CostCard } from './cost-card.tsx';
import { FilesCard } from './files-card.tsx';
import { type Opened, openLink } from './open-link.ts';
import { ReceiptCard } from './receipt-card.tsx';
import { ReportCard } from './report-card.tsx';
import { ResultCard } from './result-card.tsx';
import { SharingCard } from './sharing-card.tsx';

const HEADLINE_CHARS = 160;

/** The session as the viewer on this page last heard of it, and a count that grows when its files may have changed. */
function useViewed(first: SessionInfo): { info: SessionInfo; fileChanges: number } {
  const { wallet } = useVisitor();
  const [info, setInfo] = useState(first);
  const [fileChanges, setFileChanges] = useState(0);
  useViewerEvent('session:state', ({ session }) => setInfo((last) => session ?? last));
  useViewerEvent('session:event', ({ kind }) => {
    if (kind === 'download' || kind === 'lifecycle') setFileChanges((count) => count + 1);
  });
  useEffect(wallet.reload, [info.charged]);
  return { info, fileChanges };
}

function Heading({ info, is3d }: { info: SessionInfo; is3d: boolean }): VNode {
  const title = titleOf(info);
  useTitle(title);
  const isLong = title.length > HEADLINE_CHARS;
  return (
    <div class="page-head theater-head">
      <div class="grow">
        <p class="crumbs">
          <Link href="/live">Live</Link> / <Link href={`/agents/${info.agent.id}`}>{info.agent.name}</Link>
        </p>
        <h1>{isLong ? `${[...title].slice(0, HEADLINE_CHARS).join('')}…` : title}</h1>
        <p class="muted">{[driverOf(info), TIERS[info.tier], formatTime(info.createdAt)].join(' · ')}</p>
        {isLong && (
          <details>
            <summary>The whole task</summary>
            <p class="prose">{title}</p>
          </details>
        )}
      </div>
      <ViewChoice is3d={is3d} />
    </div>
  );
}

function Theater({ opened }: { opened: Opened }): VNode {
  const { session, token } = opened;
  const { info, fileChanges } = useViewed(opened.info);
  const is3d = useLocation().searchParams.get('view') === '3d';
  const isOwn = info.access === 'own';
  const profile = useLoaded(() => call('GET /api/agents/:id', { id: info.agent.id }));
  // With no model, an instruction could only be refused.
  const cannotInstruct = info.drivenBy !== 'model' && profile.value?.hasModel === false;
  const hide = cannotInstruct ? 'task outcome instruct' : 'task outcome';
  return (
    <>
      <Heading info={info} is3d={is3d} />
      <Embedded tag="agent-session" attributes={{ 'session-id': session.id, token, hide, class: 'viewer' }}>
        {is3d && <Embedded tag="agent-3d" attributes={{ slot: 'screen', eager: '' }} />}
      </Embedded>
      <div class="columns">
        <div class="stack spacious">
          {(info.result || info.endedAt) && <ResultCard session={session} info={info} />}
          {info.endedAt && <ReceiptCard session={session} />}
          {isOwn && <FilesCard session={session} info={info} changes={fileChanges} />}
          <SharingCard info={info} token={token} />
        </div>
        <div class="stack spacious">
          <CostCard info={info} />
          <AgentCard info={info} profile={profile} />
          <ReportCard sessionId={session.id} token={token} />
        </div>
      </div>
    </>
  );
}

export function TheaterPage({ id }: { id: string }): VNode {
  const { account } = useVisitor();
  const opened = useLoaded(() => openLink(id, account !== null));
  if (codeOf(opened.error) === 'unauthorized') return <NotFound what="link">{messageOf(opened.error)}</NotFound>;
  if (codeOf(opened.error) === 'session_deleted') return <NotFound what="session">{messageOf(opened.error)}</NotFound>;
  const missing = (
    <NotFound what="session">
      It may be private. Ask its hirer for a watch link
      {account ? (
        '.'
      ) : (
        <>
          , or <Link href="/dashboard">sign in</Link> if it is yours.
        </>
      )}
    </NotFound>
  );
  return <Await loaded={opened}>{(found) => (found ? <Theater opened={found} /> : missing)}</Await>;
}
