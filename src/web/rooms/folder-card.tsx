import type { VNode } from 'preact';
import type { FileEntry, Room, RoomHandle } from '../../sdk/index.ts';
import { formatFileSize } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Card } from '../ui/layout.tsx';
import { Await, Problem } from '../ui/states.tsx';

export function FolderCard({ handle, room }: { handle: RoomHandle; room: Room }): VNode {
  // Files come with turns and holders.
  const files = useLoaded(() => handle.files(), `${room.lastSeq} ${room.sessionId} ${room.control.holder?.id}`);
  const attempt = useAttempt();

  function add({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    const chosen = [...(input.files ?? [])];
    input.value = '';
    attempt.run(async () => {
      for (const file of chosen) await handle.writeFile(file.name, file, { ifExists: 'rename' }).then(files.reload);
    });
  }
  const picker = !room.control.holder && (
    <label class="button" aria-busy={attempt.isBusy}>
      Add a file
      <input type="file" class="unseen" multiple onChange={add} />
    </label>
  );
  const row = ({ name, size }: FileEntry): VNode => (
    <li key={name} class="row spread">
      <a class="clip" href={`/api/rooms/${room.id}/files/${encodeURIComponent(name)}`} download>
        {name}
      </a>
      <span class="muted figures nowrap">{formatFileSize(size)}</span>
    </li>
  );
  const empty = <p class="muted">What members download or write stays here, from one computer to the next.</p>;
  return (
    <Card title="Shared folder" hint={!picker && 'You can add files once nobody has the computer.'} aside={picker}>
      <Problem error={attempt.error} />
      <Await loaded={files}>{(list) => (list.length > 0 ? <ul class="rows">{list.map(row)}</ul> : empty)}</Await>
    </Card>
  );
}
