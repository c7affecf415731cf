import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import { type ExtraTool, extraTool } from '../brain/index.ts';
import { storableText } from '../protocol/fields.ts';
import type { Member } from '../protocol/room.ts';
import { mentionsIn } from './mentions.ts';

const MAX_SAID = 20;

/** What one turn can do in its room. */
export interface MemberActions {
  self: Member;
  members(): Promise<Member[]>;
  roster(): Promise<string>;
  /** Starts a turn for each of them, or throws `conflict` if the hand-offs are used up. */
  say(text: string, to: Member[]): Promise<void>;
}

export function memberTools({ self, members, roster, say }: MemberActions): ExtraTool[] {
  const Text = storableText(8000);
  const others = async (): Promise<Member[]> => (await members()).filter(({ agentId }) => agentId !== self.agentId);
  let said = 0;
  return [
    extraTool({
      name: 'list_members',
      description: 'Who is in the room now.',
      input: z.object({}),
      run: roster,
    }),
    extraTool({
      name: 'say',
      description:
        'Says something in the room, and you go on. A member whom you mention as @Name gets a turn after yours.',
      input: z.object({ text: Text }),
      async run({ text }) {
        if (++said > MAX_SAID) throw new AgentComputerError('conflict', `A turn says at most ${MAX_SAID} things.`);
        await say(text, mentionsIn(text, await others()));
        return 'Said.';
      },
    }),
    extraTool({
      name: 'hand_over',
      description: 'Ends your turn, and gives the work and the computer to another member.',
      input: z.object({
        to: z.string().max(200).describe("The member's name"),
        text: Text.describe('What you did, and what they should do'),
      }),
      async run({ to, text }) {
        const [next] = mentionsIn(`@${to.trim().replace(/^@/, '')}`, await others());
        if (!next) throw new AgentComputerError('not_found', `No other member has that name. ${await roster()}`);
        await say(text, [next]);
        return { finish: `Handed over to ${next.name}.` };
      },
    }),
  ];
}
