import type { SkillListing } from '../../protocol/knowledge.ts';
import type { Json } from './columns.ts';

export interface KnowledgeTables {
  /** `id` is a keyed digest of the note's name, so that not even names are stored in clear. */
  memories: { accountId: string; agentId: string; id: string; sealedNote: string; updatedAt: Date };
  /** `key` is the name in lower case. */
  skills: { agentId: string; key: string; listing: Json<SkillListing>; sealedSkill: string };
}
