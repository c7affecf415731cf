import type { VNode } from 'preact';
import type { Room, RoomHandle } from '../../sdk/index.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { FileButton, FileLinks, uploadFiles } from '../ui/files.tsx';
import { Card } from '../ui/layout.tsx';
import { Problem } from '../ui/states.tsx';

export function FolderCard({ handle, room }: { handle: RoomHandle; room: Room }): VNode {
  // Files come with turns and holders.
  const files = useLoaded(() => handle.files(), `${room.lastSeq} ${room.sessionId} ${room.control.holder?.id}`);
  const attempt = useAttempt();

  const add = (chosen: File[]): Promise<void> => uploadFiles(handle, chosen, files.reload);
  const picker = !room.control.holder && <FileButton label="Add a file" attempt={attempt} onFiles={add} />;
  const empty = 'What members download or write stays here, from one computer to the next.';
  return (
    <Card title="Shared folder" hint={!picker && 'You can add files once nobody has the computer.'} aside={picker}>
      <Problem error={attempt.error} />
      <FileLinks files={files} path={`/api/rooms/${room.id}`} empty={empty} />
    </Card>
  );
}
