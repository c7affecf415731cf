import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { FileEntry } from '../../protocol/file.ts';
import type { FolderHandle } from '../../sdk/folder.ts';
import { formatFileSize } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { DangerButton } from './buttons.tsx';
import { CardContext, Item, ListCard } from './layout.tsx';

/** A `<label>` opens this unseen input. It is emptied after each choice, so that the same file can be chosen again. */
export function FileInput({ onFiles }: { onFiles(files: File[]): void }): VNode {
  function choose({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    const files = [...(input.files ?? [])];
    input.value = '';
    if (files.length > 0) onFiles(files);
  }
  return <input type="file" class="unseen" multiple onChange={choose} />;
}

export function FileButton({ label, onFiles }: { label: string; onFiles(files: File[]): Promise<void> }): VNode {
  const attempt = useAttempt(useContext(CardContext));
  return (
    <label class="button" aria-busy={attempt.isBusy}>
      {label}
      <FileInput onFiles={(files) => attempt.run(() => onFiles(files))} />
    </label>
  );
}

interface FilesCardProps {
  title: string;
  hint: string | false | null;
  empty: string;
  /** The handle is of the session or room whose API is at `path`. */
  handle: FolderHandle;
  path: string;
  canAdd: boolean;
  /** The list is loaded again whenever this changes. */
  version: string;
}

export function FilesCard({ handle, path, canAdd, version, ...card }: FilesCardProps): VNode {
  const files = useLoaded(() => handle.files(), version);
  async function upload(chosen: File[]): Promise<void> {
    for (const file of chosen) await handle.writeFile(file.name, file, { ifExists: 'rename' }).then(files.reload);
  }
  const row = ({ name, size, private: isPrivate }: FileEntry): VNode => {
    const link = (
      <a href={`${path}/files/${encodeURIComponent(name)}`} download>
        {name}
      </a>
    );
    return (
      <Item
        key={name}
        name={link}
        details={[formatFileSize(size), isPrivate && 'From a takeover, so watchers never see its name']}
      >
        {isPrivate && <span class="badge">Private</span>}
        <DangerButton label="Delete" of={name} onPress={() => handle.deleteFile(name).then(files.reload)} />
      </Item>
    );
  };
  const picker = canAdd && <FileButton label="Add a file" onFiles={upload} />;
  return <ListCard {...card} aside={picker} loaded={files} row={row} />;
}
