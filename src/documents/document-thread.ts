import { AgentComputerError, messageOf } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { extractText } from './extract.ts';
import { unreadable } from './limits.ts';
import { drawPage } from './pdf/page-picture.ts';
import { blackOut, listCharacters } from './pdf/redaction.ts';
import { readTable } from './tables/read-table.ts';

const TABLE = { extractText, drawPage, listCharacters, blackOut, readTable };

export type JobName = keyof typeof TABLE;
export type JobInput<Name extends JobName> = Parameters<(typeof TABLE)[Name]>[0];
export type JobOutput<Name extends JobName> = Awaited<ReturnType<(typeof TABLE)[Name]>>;

const JOBS: { [Name in JobName]: (input: JobInput<Name>) => Promise<unknown> } = TABLE;

export interface Job<Name extends JobName = JobName> {
  name: Name;
  input: JobInput<Name>;
}

/** An error loses its own fields on the way between threads, so a refusal travels as data. */
export type JobAnswer = { output: unknown } | { refusal: Pick<AgentComputerError, 'code' | 'message' | 'detail'> };

export default async function runJob<Name extends JobName>({ name, input }: Job<Name>): Promise<JobAnswer> {
  try {
    return { output: await JOBS[name](input) };
  } catch (error) {
    const { code, message, detail } =
      error instanceof AgentComputerError ? error : unreadable(`it is damaged (${clip(messageOf(error), 120)})`);
    return { refusal: { code, message, detail } };
  }
}
