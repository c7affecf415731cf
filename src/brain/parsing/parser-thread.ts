import { AgentComputerError } from '../../base/errors.ts';
import { type ParserInput, type ParserName, parseOnThisThread } from './parsers.ts';

export interface ParserTask {
  name: ParserName;
  input: ParserInput<ParserName>;
}

/** An error loses its own fields on the way between threads, so a refusal travels as data. */
export type ParserAnswer = { output: unknown } | { refusal: Pick<AgentComputerError, 'code' | 'message' | 'detail'> };

export default async function runParser({ name, input }: ParserTask): Promise<ParserAnswer> {
  try {
    return { output: await parseOnThisThread(name, input) };
  } catch (error) {
    if (!(error instanceof AgentComputerError)) throw error;
    return { refusal: { code: error.code, message: error.message, detail: error.detail } };
  }
}
