import type { VNode } from 'preact';
import type { SessionHandle, SessionInfo } from '../../sdk/index.ts';
import { formatFileSize, formatTime } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Card } from '../ui/layout.tsx';
import { Await, Problem } from '../ui/states.tsx';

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

  function add({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    const chosen = [...(input.files ?? [])];
    input.value = '';
    attempt.run(async () => {
      for (const file of chosen) await session.writeFile(file.name, file, { ifExists: 'rename' }).then(files.reload);
    });
  }

  // A file is input, and the gate lets none in while someone else holds it.
  const picker = info.status === 'live' && !info.control.holder && (
    <label class="button" aria-busy={attempt.isBusy}>
      Add a file
      <input type="file" class="unseen" multiple onChange={add} />
    </label>
  );
  const hint = info.retainedUntil && `${isExpired ? 'Deleted after' : 'Kept until'} ${formatTime(info.retainedUntil)}.`;
  return (
    <Card title="Files" hint={hint} aside={picker}>
      <Problem error={attempt.error} />
      <Await loaded={files}>
        {(list) =>
          list.length === 0 ? (
            <p class="muted">{info.endedAt ? 'There are none.' : 'What the agent downloads appears here.'}</p>
          ) : (
            <ul class="rows">
              {list.map(({ name, size }) => (
                <li key={name} class="row spread">
                  <a class="clip" href={`/api/sessions/${info.id}/files/${encodeURIComponent(name)}`} download>
                    {name}
                  </a>
                  <span class="muted figures nowrap">{formatFileSize(size)}</span>
                </li>
              ))}
            </ul>
          )
        }
      </Await>
    </Card>
  );
}
