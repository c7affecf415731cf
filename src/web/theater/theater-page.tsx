import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { SessionInfo } from '../../sdk/index.ts';
import { call, codeOf } from '../api.ts';
import { DRIVERS, formatTime, TIERS, titleOf } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Embedded, useIs3d, useViewerEvent, ViewChoice } from '../ui/elements.tsx';
import { FilesCard } from '../ui/files.tsx';
import { PageHead } from '../ui/layout.tsx';
import { Await, NotFound } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { AgentCard } from './agent-card.tsx';
import { CostCard } from './cost-card.tsx';
import { DeleteCard } from './delete-card.tsx';
import { useLinkedMoment } from './linked-moment.ts';
import { type Opened, openLink } from './open-link.ts';
import { ReceiptCard } from './receipt-card.tsx';
import { ReportCard } from './report-card.tsx';
import { ResultCard } from './result-card.tsx';
import { SharingCard } from './sharing-card.tsx';

const HEADLINE_CHARS = 160;
/** After one of these the visitor hears nothing more, so the cards would go on showing what is no longer true. */
const CUT_OFF = ['not_found', 'unauthorized', 'session_deleted'];

/** Returns the session as the viewer last heard of it, and a count that grows when its files may have changed. */
function useViewed(first: SessionInfo): { info: SessionInfo; fileChanges: number } {
  const { wallet } = useVisitor();
  const [info, setInfo] = useState(first);
  const [fileChanges, setFileChanges] = useState(0);
  useViewerEvent('session:state', ({ session }) => setInfo((last) => session ?? last));
  useViewerEvent('session:event', ({ kind }) => {
    if (['download', 'lifecycle', 'control'].includes(kind)) setFileChanges((count) => count + 1);
  });
  useEffect(wallet.reload, [info.charged]);
  return { info, fileChanges };
}

function Heading({ info }: { info: SessionInfo }): VNode {
  const title = titleOf(info);
  const isLong = title.length > HEADLINE_CHARS;
  const headline = isLong ? `${[...title].slice(0, HEADLINE_CHARS).join('')}…` : title;
  const crumbs = (
    <>
      <Link href="/live">Live</Link> / <Link href={`/agents/${info.agent.id}`}>{info.agent.name}</Link>
    </>
  );
  const facts = [DRIVERS[info.drivenBy], TIERS[info.tier], formatTime(info.createdAt)];
  return (
    <PageHead title={headline} hint={facts.join(' · ')} crumbs={crumbs} aside={<ViewChoice />}>
      {isLong && (
        <details>
          <summary>The whole task</summary>
          <p class="prose">{title}</p>
        </details>
      )}
    </PageHead>
  );
}

function Theater({ opened, onDeleted }: { opened: Opened; onDeleted(): void }): VNode {
  const { session, token } = opened;
  const { info, fileChanges } = useViewed(opened.info);
  const [isCutOff, setCutOff] = useState(false);
  useViewerEvent('session:state', ({ problem }) => setCutOff(CUT_OFF.includes(problem?.code ?? '')));
  useLinkedMoment(opened);
  const is3d = useIs3d();
  const isOwn = info.access === 'own';
  const isExpired = Date.parse(info.retainedUntil ?? '') < Date.now();
  const profile = useLoaded(() => call('GET /api/agents/:id', { id: info.agent.id }));
  // With no model, an instruction could only be refused.
  const cannotInstruct = info.drivenBy !== 'model' && profile.value?.hasModel === false;
  const hide = cannotInstruct ? 'task outcome instruct' : 'task outcome';
  return (
    <>
      <Heading info={info} />
      <Embedded tag="agent-session" attributes={{ 'session-id': session.id, token, hide, class: 'viewer' }}>
        {is3d && <Embedded tag="agent-3d" attributes={{ slot: 'screen', eager: '' }} />}
      </Embedded>
      <div class="columns" hidden={isCutOff}>
        <div class="stack spacious">
          {(info.result || info.endedAt) && <ResultCard session={session} info={info} />}
          {info.endedAt && <ReceiptCard session={session} />}
          {isOwn && (
            <FilesCard
              title="Files"
              hint={
                info.retainedUntil && `${isExpired ? 'Deleted after' : 'Kept until'} ${formatTime(info.retainedUntil)}.`
              }
              empty={info.endedAt ? 'There are none.' : 'What the agent downloads appears here.'}
              handle={session}
              path={`/api/sessions/${info.id}`}
              // A file is input, and the gate lets none in while someone else holds it.
              canAdd={info.status === 'live' && !info.control.holder}
              version={`${fileChanges} ${info.result?.steps}`}
            />
          )}
          <SharingCard {...opened} info={info} />
        </div>
        <div class="stack spacious">
          <CostCard info={info} agent={profile.value} token={token} />
          <AgentCard info={info} profile={profile} />
          <ReportCard sessionId={session.id} token={token} />
          {isOwn && <DeleteCard {...opened} info={info} onDeleted={onDeleted} />}
        </div>
      </div>
    </>
  );
}

export function TheaterPage({ id }: { id: string }): VNode {
  const { account } = useVisitor();
  const [deletions, setDeletions] = useState(0);
  const opened = useLoaded(async () => ({ ...(await openLink(id, account !== null)), deletions }), deletions);
  if (codeOf(opened.error) === 'unauthorized')
    return <NotFound title="This link no longer works">Ask whoever shared it for a new one.</NotFound>;
  if (codeOf(opened.error) === 'session_deleted')
    return <NotFound title="This session was deleted">A receipt that was saved before then still verifies.</NotFound>;
  const missing = (
    <NotFound title="There is no such session">
      It may be private. Ask its hirer for a watch link.{' '}
      {!account && <Link href="/dashboard">Sign in if it is yours.</Link>}
    </NotFound>
  );
  return (
    <Await loaded={opened} missing={missing}>
      {/* A new viewer is made once the recording is deleted, because the old one would go on playing it. */}
      {(found) => <Theater key={found.deletions} opened={found} onDeleted={() => setDeletions(deletions + 1)} />}
    </Await>
  );
}
