const MAX_FILES = 500;

/** Each file is listed under its path in what was dropped or chosen. */
export type ModelFiles = ReadonlyMap<string, Blob>;

/** Call this while the drop event is being handled, because the browser empties `transfer` afterwards. */
export async function droppedFiles(transfer: DataTransfer): Promise<ModelFiles> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return namedFiles(transfer.files);
  const files = new Map<string, Blob>();
  // The list grows as folders are opened.
  for (const entry of entries) {
    if (entries.length > MAX_FILES) throw new Error(`Drop at most ${MAX_FILES} files and folders.`);
    if (entry.isDirectory) entries.push(...(await readEntries(entry as FileSystemDirectoryEntry)));
    else files.set(entry.fullPath.slice(1), await readFile(entry as FileSystemFileEntry));
  }
  return files;
}

export function namedFiles(files: Iterable<File>): ModelFiles {
  return new Map([...files].map((file) => [file.webkitRelativePath || file.name, file]));
}

/** Finds the file that a model's relative `uri` means. Files dropped without their folders are found by name. */
export function findFile(files: ModelFiles, modelPath: string, uri: string): Blob | undefined {
  const base = `file:///${modelPath.split('/').map(encodeURIComponent).join('/')}`;
  const path = decodeURIComponent(new URL(uri, base).pathname.slice(1));
  const name = path.split('/').at(-1);
  return files.get(path) ?? [...files].find(([other]) => other.split('/').at(-1) === name)?.[1];
}

function readFile(entry: FileSystemFileEntry): Promise<File> {
  return new Promise((resolve, reject) => entry.file(resolve, reject));
}

async function readEntries(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  while (entries.length <= MAX_FILES) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) break;
    entries.push(...batch);
  }
  return entries;
}
