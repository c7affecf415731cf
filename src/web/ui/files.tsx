import type { VNode } from 'preact';
import type { FileEntry } from '../../protocol/file.ts';
import type { SessionHandle } from '../../sdk/index.ts';
import { formatFileSize } from '../format.ts';
import type { Attempt, Loaded } from '../loading.ts';
import { List } from './states.tsx';

/** An unseen input for a `<label>` to open. It is emptied after each choice, so that the same file can be chosen again. */
export function FileInput({ onFiles }: { onFiles(files: File[]): void }): VNode {
  function choose({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    const files = [...(input.files ?? [])];
    input.value = '';
    if (files.length > 0) onFiles(files);
  }
  return <input type="file" class="unseen" multiple onChange={choose} />;
}

interface FileButtonProps {
  label: string;
  attempt: Attempt;
  onFiles(files: File[]): Promise<void>;
}

export function FileButton({ label, attempt, onFiles }: FileButtonProps): VNode {
  return (
    <label class="button" aria-busy={attempt.isBusy}>
      {label}
      <FileInput onFiles={(files) => attempt.run(() => onFiles(files))} />
    </label>
  );
}

/** Writes files into a session or a room, and calls `onWritten` after each. A name that is taken gets a number. */
export async function uploadFiles(
  target: Pick<SessionHandle, 'writeFile'>,
  files: File[],
  onWritten: () => void,
): Promise<void> {
  for (const file of files) await target.writeFile(file.name, file, { ifExists: 'rename' }).then(onWritten);
}

/** Download links for the files of the session or room at `path`. */
export function FileLinks({ files, path, empty }: { files: Loaded<FileEntry[]>; path: string; empty: string }): VNode {
  const row = ({ name, size }: FileEntry): VNode => (
    <li key={name} class="row spread">
      <a class="clip" href={`${path}/files/${encodeURIComponent(name)}`} download>
        {name}
      </a>
      <span class="muted figures nowrap">{formatFileSize(size)}</span>
    </li>
  );
  return <List loaded={files} row={row} empty={<p class="muted">{empty}</p>} />;
}
