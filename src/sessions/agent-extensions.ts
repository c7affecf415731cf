import type { Extension } from '../brain/index.ts';
import { createMemoryExtension } from '../brain/knowledge/memory-tools.ts';
import { createSkillExtension } from '../brain/knowledge/skill-tools.ts';
import type { SecretVault } from '../guard/secret-vault.ts';
import { Memories } from '../library/memories.ts';
import { Skills } from '../library/skills.ts';
import type { Dependencies } from './dependencies.ts';

interface ExtensionOptions {
  agentId: string;
  /** Null for a hirer with no account, of whom nothing is remembered. */
  accountId: string | null;
  vault: SecretVault;
}

/** What an agent brings to a job: its skills, and its memories of this hirer. */
export async function loadAgentExtensions(
  { db, sealer, parse }: Dependencies,
  { agentId, accountId, vault }: ExtensionOptions,
): Promise<Extension[]> {
  const found = await Promise.all([
    createSkillExtension(new Skills(db, sealer, agentId), parse),
    accountId === null ? undefined : createMemoryExtension(new Memories(db, sealer, { agentId, accountId }), vault),
  ]);
  return found.filter((extension) => extension !== undefined);
}
