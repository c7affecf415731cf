import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MEMORY_TYPES, MemoryNote } from '../../protocol/knowledge.ts';
import { formatMemories, parseMemories } from './memory-markdown.ts';
import { readSkill } from './skill-folder.ts';

const piece = fc.oneof(
  fc.constantFrom('\n', '---', '\n---\n', '\\', 'name: x', 'type: user', ': ', '"', '#'),
  fc.string({ unit: 'grapheme' }),
);
const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''));
const SKILL =
  '---\nname: order-mugs\ndescription: >\n  Orders mugs\n  from the shop.\n---\nUse the playbook.\n\n---\nThen report.\n';

describe('memories as Markdown', () => {
  it('come back as they went', () => {
    const note = fc
      .record({
        name: text,
        type: fc.constantFrom(...MEMORY_TYPES),
        description: fc.option(text, { nil: undefined }),
        body: text,
      })
      .map((given) => MemoryNote.safeParse(given).data)
      .filter((valid) => valid !== undefined);
    const notes = fc.uniqueArray(note, { selector: ({ name }) => name.toLowerCase(), maxLength: 4 });
    fc.assert(
      fc.property(notes, (all) => void expect(parseMemories(formatMemories(all))).toEqual(all)),
      { seed: 10, numRuns: 300 },
    );
  });

  it('give notes or a clear refusal for any text', () => {
    const property = fc.property(fc.array(text), (parts) => {
      try {
        expect(parseMemories(`---\n${parts.join('\n')}`)).toBeInstanceOf(Array);
      } catch (error) {
        expect(error.code).toBe('invalid_request');
      }
    });
    fc.assert(property, { seed: 10, numRuns: 300 });
  });

  it('are read as people save them', () => {
    const file = '\ufeff\r\n--- \r\nName: 007\r\nType: User \r\ntags: [a]\r\n---\r\nAbove\r\n\r\n---\r\n\r\nBelow\r\n';
    expect(parseMemories(file)).toEqual([{ name: '007', type: 'user', body: 'Above\n\n---\n\nBelow' }]);
  });

  it.each([
    ['Hello\n---\nname: a\ntype: user\n---\nx', /line 1: a note starts/],
    ['---\nname: a\ntype: user\n---\nx\n---\nname: b\ntype: diary\n---\ny', /line 6: type/],
    ['---\nname: a\ntype: user\n---\nx\n---\nname: A\ntype: user\n---\ny', /second note/],
    ['---\nname: a\ntype: user\nx', /no closing/],
    ['---\nname: a: b\ntype: user\n---\nx', /line 2.*quotes/],
  ])('refuse %j', (file, problem) => {
    expect(() => parseMemories(file)).toThrow(problem);
  });
});

describe('a skill', () => {
  it('is read from a folder with its clutter', () => {
    const files = {
      'mugs/skill.md': `\ufeff${SKILL.replaceAll('\n', '\r\n')}`,
      'mugs/playbooks/buy.YML': '[{type: back}]',
      'mugs/.DS_Store': '\0',
      LICENSE: '',
    };
    expect(readSkill(files)).toEqual({
      name: 'order-mugs',
      description: 'Orders mugs from the shop.',
      instructions: 'Use the playbook.\n\n---\nThen report.',
      playbooks: { 'buy.YML': '[{type: back}]' },
    });
  });

  it.each([
    [{ 'SKILL.md': SKILL, 'scripts/run.py': 'print(1)' }, /run.py: .*never code/],
    [{ 'SKILL.md': SKILL, 'a.yaml': '- type: dance' }, /a.yaml: Playbook line 1/],
    [{ 'SKILL.md': '# Mugs' }, /line 1: a skill starts/],
    [{ 'SKILL.md': '---\nname: a\n---\nx' }, /description/],
    [{ 'SKILL.md': '---\nname: a\ndescription: b\nplaybooks: [c.yaml]\n---\nx' }, /c.yaml, which was not given/],
    [{}, /exactly one SKILL.md/],
  ])('is refused: %#', (files, problem) => {
    expect(() => readSkill(files)).toThrow(problem);
  });
});
