import type { Piscina } from 'piscina';
import { AgentComputerError } from '../../base/errors.ts';
import type { ParserAnswer, ParserTask } from './parser-thread.ts';
import { type Parse, type ParserInput, type ParserName, type ParserOutput, parseOnThisThread } from './parsers.ts';

/** Input of this length parses in a few milliseconds, which is less than it takes to start a thread. */
const SHORT_CHARS = 2500;
const MAX_WAITING = 32;
const IDLE_MS = 30_000;
const HEAP_MB = 512;

export function isQuickToParse(input: unknown): boolean {
  return JSON.stringify(input).length <= SHORT_CHARS;
}

/** Parses long input on one other thread, so that no user's file can hold up the sessions of others. */
export function openParserPool(): { parse: Parse; close(): Promise<void> } {
  let starting: Promise<Piscina<ParserTask, ParserAnswer>> | undefined;

  async function parse<Name extends ParserName>(name: Name, input: ParserInput<Name>): Promise<ParserOutput<Name>> {
    if (isQuickToParse(input)) return parseOnThisThread(name, input);
    starting ??= startPool();
    const pool = await starting;
    if (pool.queueSize >= MAX_WAITING) {
      const message = `${MAX_WAITING} playbooks and files are waiting to be checked. Try again shortly.`;
      throw new AgentComputerError('rate_limited', message, { retryAfterS: 5 });
    }
    const answer = await pool.run({ name, input }).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new AgentComputerError('too_large', `Checking this takes more than ${HEAP_MB} MB. Make it smaller.`);
    });
    if ('output' in answer) return answer.output as ParserOutput<Name>;
    const { code, message, detail } = answer.refusal;
    throw new AgentComputerError(code, message, { detail });
  }

  return { parse, close: async () => (await starting)?.destroy() };
}

async function startPool(): Promise<Piscina<ParserTask, ParserAnswer>> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    filename: new URL('./parser-thread.js', import.meta.url).href,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_MS,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
}
