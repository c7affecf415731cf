import { parseMemories } from '../knowledge/memory-markdown.ts';
import { readSkill } from '../knowledge/skill-folder.ts';
import { requireUsableSchema } from '../output-schema.ts';
import { parsePlaybook } from '../playbook/parse.ts';
import { listCalls, preparePlaybook } from '../playbook/prepare.ts';

const TABLE = { parsePlaybook, preparePlaybook, listCalls, readSkill, parseMemories, requireUsableSchema };

export type ParserName = keyof typeof TABLE;
export type ParserInput<Name extends ParserName> = Parameters<(typeof TABLE)[Name]>[0];
export type ParserOutput<Name extends ParserName> = ReturnType<(typeof TABLE)[Name]>;

/** These parsers take longer as a user's text grows. Each takes and returns plain data, so any thread can run it. */
const PARSERS: { [Name in ParserName]: (input: ParserInput<Name>) => ParserOutput<Name> } = TABLE;

/** Runs a parser, on this thread or another. It rejects with the parser's own error. */
export type Parse = <Name extends ParserName>(name: Name, input: ParserInput<Name>) => Promise<ParserOutput<Name>>;

export const parseOnThisThread: Parse = async (name, input) => PARSERS[name](input);
