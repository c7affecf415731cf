import type { Checkpoint, SignedCheckpoint } from '../protocol/proofs.ts';
import type { Database } from '../store/database.ts';
import { MerkleTree } from '../verify/merkle.ts';
import { pageThroughEvents } from './event-log.ts';
import type { SigningKeys } from './signing-keys.ts';

/** Signs an open log as it grows. Whoever keeps a checkpoint can later show that the log was rewritten, if it was. */
export function createCheckpointSigner(
  db: Database,
  keys: SigningKeys,
  subject: Pick<Checkpoint, 'issuer' | 'sessionId'>,
): () => Promise<SignedCheckpoint> {
  const tree = new MerkleTree();
  let newest: SignedCheckpoint | undefined;
  let running: Promise<SignedCheckpoint> | undefined;

  async function advance(): Promise<SignedCheckpoint> {
    for await (const { body } of pageThroughEvents(db, subject.sessionId, tree.size)) await tree.append([body]);
    if (newest?.size === tree.size) return newest;
    const checkpoint: Checkpoint = {
      checkpoint: 1,
      ...subject,
      size: tree.size,
      root: await tree.root(),
      ts: Date.now(),
    };
    newest = { ...checkpoint, jws: await keys.sign(checkpoint) };
    return newest;
  }

  // Viewers that ask at once share one signature.
  return () => {
    running ??= advance().finally(() => {
      running = undefined;
    });
    return running;
  };
}
