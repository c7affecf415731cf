import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { clip, comparable } from '../../base/text.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import { MemoryNote } from '../../protocol/knowledge.ts';
import { type Extension, extraTool } from '../extension.ts';
import { untrusted } from '../strategies/tools/prompt.ts';

const INDEX_CHARS = 6000;
const RECALLED = 5;

/** One agent's notes about one hirer. */
export interface MemoryStore {
  /** Lists the newest first. */
  list(): Promise<MemoryNote[]>;
  save(notes: MemoryNote[]): Promise<void>;
}

/** Sorts the matching notes by how many of the query's words they hold. A word in a name counts double. */
function rankNotes(notes: MemoryNote[], query: string): MemoryNote[] {
  const words = comparable(query).split(' ');
  const hits = (text: string): number => words.filter((word) => comparable(text).includes(word)).length;
  const scored = notes.map((note) => ({
    note,
    score: 2 * hits(note.name) + hits(`${note.type} ${note.description ?? ''} ${note.body}`),
  }));
  return scored
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score)
    .map(({ note }) => note);
}

/** Notes are shown as untrusted, because a page may have talked an earlier run into writing one. */
export async function createMemoryExtension(store: MemoryStore, vault: SecretVault): Promise<Extension> {
  const index = (await store.list()).map(
    ({ name, type, description }) => `${name} (${type})${description ? `: ${description}` : ''}`,
  );
  const known =
    index.length > 0
      ? ` Your notes about this user, which recall reads:\n${untrusted(clip(vault.scrub(index.join('\n')), INDEX_CHARS))}`
      : '';

  const memorize = extraTool({
    name: 'memorize',
    description: "Keep a note for this user's later sessions. Never a password, code, key or card number.",
    input: MemoryNote,
    async run(note) {
      if (Object.values(note).some((text) => vault.scrub(text) !== text)) {
        throw new AgentComputerError('forbidden', 'That note holds a secret, so it was not kept.');
      }
      await store.save([note]);
      return 'Kept.';
    },
  });
  const recall = extraTool({
    name: 'recall',
    description: 'Read your notes from earlier sessions, by a name or some words.',
    input: z.object({ query: z.string().trim().min(1).max(200) }),
    async run({ query }) {
      const found = rankNotes(await store.list(), query).slice(0, RECALLED);
      const text = found.map(({ name, type, body }) => `${name} (${type})\n${body}`).join('\n\n');
      return text ? untrusted(vault.scrub(text)) : 'No note matches.';
    },
  });
  return {
    briefing: `With memorize you can keep what will help this user another time.${known}`,
    tools: [memorize, recall],
  };
}
