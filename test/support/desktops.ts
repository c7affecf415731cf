import { findMissingPrograms } from '../../src/runtime/desktop/desktop-check.ts';
import { findPrograms, probeJail } from '../../src/runtime/sandbox/programs.ts';
import { claim } from './pages.ts';
import { skipWithout } from './programs.ts';

const noJail = await probeJail(findPrograms());

export function skipWithoutDesktop(kind = 'jail') {
  const lack = findMissingPrograms({ kind }, noJail);
  return skipWithout(`a desktop in a ${kind}${lack ? ` (${lack.why})` : ''}`, !lack);
}

/** So that nothing a test's desktop asks for is even looked up outside. */
export const LOOPBACK_ONLY = { allowDomains: ['127.0.0.1'] };

/** A desktop with short ways to drive it. */
export async function claimDesktop(runtime, { settings, waitMs = 60_000, ...options } = {}) {
  const session = await claim(runtime, { tier: 'desktop', settings: { ...LOOPBACK_ONLY, ...settings }, ...options });
  let commands = 0;
  return {
    ...session,
    launch: (app) => session.seen({ type: 'launch', app }),
    /** Runs a command in the active terminal, and returns what it printed. */
    async run(command) {
      const mark = ++commands;
      await session.act({ type: 'type', text: `clear; ${command}; echo "end"-${mark}\n` });
      const { text } = await session.seen({ type: 'wait', text: `end-${mark}`, ms: waitMs });
      return text
        .split(/\] terminal .*\n/)[1]
        .split(`end-${mark}`)[0]
        .trimEnd();
    },
  };
}

export async function contentOf(files, name) {
  const chunks = [];
  for await (const chunk of (await files.read(name)).content) chunks.push(chunk);
  return Buffer.concat(chunks);
}
