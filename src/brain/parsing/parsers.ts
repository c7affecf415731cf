import { parseMemories } from '../knowledge/memory-markdown.ts';
import { readSkill } from '../knowledge/skill-folder.ts';
import { requireUsableSchema } from '../output-schema.ts';
import { parsePlaybook } from '../playbook/parse.ts';
import { preparePlaybook } from '../playbook/prepare.ts';

const TABLE = { parsePlaybook, preparePlaybook, readSkill, parseMemories, requireUsableSchema };

export type ParserName = keyof typeof TABLE;
export type ParserInput<Name extends ParserName> = Parameters<(typeof TABLE)[Name]>[0];
export type ParserOutput<Name extends ParserName> = ReturnType<(typeof TABLE)[Name]>;

/** The parsers whose cost grows with a user's text. Each takes and returns plain data. */
const PARSERS: { [Name in ParserName]: (input: ParserInput<Name>) => ParserOutput<Name> } = TABLE;

/** Runs a parser, on this thread or another. It rejects with the parser's own error. */
export type Parse = <Name extends ParserName>(name: Name, input: ParserInput<Name>) => Promise<ParserOutput<Name>>;

export const parseOnThisThread: Parse = async (name, input) => PARSERS[name](input);
