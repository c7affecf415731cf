import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { parseJson } from '../../base/json.ts';
import { clip } from '../../base/text.ts';
import { Params } from '../../protocol/hire.ts';
import type { Skill, SkillListing } from '../../protocol/knowledge.ts';
import { type Extension, extraTool } from '../extension.ts';
import type { Parse } from '../parsing/parsers.ts';

export interface SkillStore {
  list(): Promise<SkillListing[]>;
  /** Throws `not_found`. */
  find(name: string): Promise<Skill>;
}

async function describePlaybook(file: string, source: string, parse: Parse): Promise<string> {
  const { name, description, params = {} } = (await parse('parsePlaybook', source)).playbook;
  const taken = Object.entries(params).map(([param, fallback]) => (fallback === null ? param : `${param} (optional)`));
  return `- ${file}: ${clip(description ?? name ?? '', 300)}${taken.length > 0 ? ` Params: ${taken.join(', ')}.` : ''}`;
}

/** Returns undefined if the agent has no skills, so that it spends no tokens on these tools. */
export async function createSkillExtension(store: SkillStore, parse: Parse): Promise<Extension | undefined> {
  const skills = await store.list();
  if (skills.length === 0) return undefined;

  const load = extraTool({
    name: 'load_skill',
    description: "Read one of your skills' instructions.",
    input: z.object({ name: z.string().max(100) }),
    async run({ name }) {
      const { instructions, playbooks } = await store.find(name);
      const lines: string[] = [];
      for (const [file, source] of Object.entries(playbooks)) lines.push(await describePlaybook(file, source, parse));
      return lines.length > 0
        ? `${instructions}\n\nIts playbooks, for run_playbook:\n${lines.join('\n')}`
        : instructions;
    },
  });
  const play = extraTool({
    name: 'run_playbook',
    description: "Replay a skill's playbook on the computer.",
    input: z.object({
      skill: z.string().max(100),
      playbook: z.string().max(200),
      // This is offered as text, because some providers refuse an object with no fixed fields.
      params: z.unknown().optional().meta({ type: 'string', description: 'A JSON object' }),
    }),
    async run({ skill, playbook, params }, _signal, context) {
      const { playbooks } = await store.find(skill);
      const source = Object.hasOwn(playbooks, playbook) ? playbooks[playbook] : undefined;
      if (!source)
        throw new AgentComputerError('not_found', `Its playbooks are: ${Object.keys(playbooks).join(', ') || 'none'}.`);
      const given = Params.safeParse(typeof params === 'string' ? parseJson(params || '{}') : (params ?? {}));
      if (!given.success)
        throw new AgentComputerError('invalid_request', 'params must be a JSON object of names and values.');
      return context.play(source, given.data);
    },
  });
  const index = skills.map(({ name, description }) => `- ${name}: ${description}`);
  return {
    briefing: `Your skills. Call load_skill first if one fits the task:\n${index.join('\n')}`,
    tools: skills.some(({ playbooks }) => playbooks.length > 0) ? [load, play] : [load],
  };
}
