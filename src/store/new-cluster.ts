import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { extract } from 'tar';
import { explainDiskFull, syncFolder, syncTree } from '../base/disk.ts';

/** PGlite takes seconds to make a cluster and its tables, so the build makes them. Neither kind holds any key or id. */
export type NewCluster = 'empty' | 'migrated';

/** The cluster is unpacked aside and renamed, because an interrupted first start leaves one that never opens. */
export async function unpackCluster(folder: string, kind: NewCluster): Promise<void> {
  const file = fileURLToPath(new URL(`../../dist/store/clusters/${kind}.tar.gz`, import.meta.url));
  const tempFolder = `${folder}.new`;
  await rm(tempFolder, { recursive: true, force: true });
  try {
    await mkdir(tempFolder, { mode: 0o700 });
    extract({ file, cwd: tempFolder, sync: true, strict: true, noMtime: true, preserveOwner: false });
    await syncTree(tempFolder);
  } catch (error) {
    await rm(tempFolder, { recursive: true, force: true });
    throw explainDiskFull(error);
  }
  await rename(tempFolder, folder);
  await syncFolder(dirname(folder));
}
