import type { VNode } from 'preact';
import type { SessionHandle, SessionInfo } from '../../sdk/index.ts';
import { formatTime } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { FileButton, FileLinks, uploadFiles } from '../ui/files.tsx';
import { Card } from '../ui/layout.tsx';
import { Problem } from '../ui/states.tsx';

interface Props {
  session: SessionHandle;
  info: SessionInfo;
  /** Grows when the list may have changed. */
  changes: number;
}

export function FilesCard({ session, info, changes }: Props): VNode {
  const files = useLoaded(() => session.files(), `${changes} ${info.result?.steps}`);
  const attempt = useAttempt();
  const isExpired = info.retainedUntil !== null && Date.parse(info.retainedUntil) < Date.now();

  const add = (chosen: File[]): Promise<void> => uploadFiles(session, chosen, files.reload);
  // A file is input, and the gate lets none in while someone else holds it.
  const picker = info.status === 'live' && !info.control.holder && (
    <FileButton label="Add a file" attempt={attempt} onFiles={add} />
  );
  const hint = info.retainedUntil && `${isExpired ? 'Deleted after' : 'Kept until'} ${formatTime(info.retainedUntil)}.`;
  const empty = info.endedAt ? 'There are none.' : 'What the agent downloads appears here.';
  return (
    <Card title="Files" hint={hint} aside={picker}>
      <Problem error={attempt.error} />
      <FileLinks files={files} path={`/api/sessions/${info.id}`} empty={empty} />
    </Card>
  );
}
