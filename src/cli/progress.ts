import { ignoreError } from '../base/ignored-errors.ts';
import { describeCost, describeEvent, type SessionHandle } from '../sdk/index.ts';
import { isStep } from '../sdk/wording.ts';
import { say } from './terminal.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const TICK_MS = 100;

/** Creates a last line that is redrawn on a terminal. It writes nothing to a pipe. */
export function createStatusLine(): { set(text: string): void; clear(): void; stop(): void } {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return { set() {}, clear() {}, stop() {} };
  const startedAt = Date.now();
  let text = '';
  const clear = (): void => void stderr.write('\r\u001b[K');
  const timer = setInterval(() => {
    const elapsedMs = Date.now() - startedAt;
    const line = `${SPINNER[Math.floor(elapsedMs / TICK_MS) % SPINNER.length]} ${Math.floor(elapsedMs / 1000)} s  ${text}`;
    clear();
    stderr.write(line.slice(0, (stderr.columns || 80) - 1));
  }, TICK_MS);
  return {
    set(next) {
      text = next;
    },
    clear,
    stop() {
      clearInterval(timer);
      clear();
    },
  };
}

export function describeWaysToHelp(sessionId: string, controlUrl: string): string {
  const command = `agent-computer sessions reply ${sessionId}`;
  return `Take over here: ${controlUrl}\nOr reply there, or with: ${command} "WORDS" (--code for a secret)`;
}

interface StepOptions {
  signal: AbortSignal;
  tether?: boolean;
  /** This prints a step: to stderr by default. */
  write?: (line: string) => void;
  /** The stream's signed checkpoints are added to this list. */
  checkpoints?: { jws: string }[];
}

/** Shows a session's steps until it ends. */
export async function showSteps(
  session: SessionHandle,
  { signal, write = say, checkpoints, tether }: StepOptions,
): Promise<void> {
  const status = createStatusLine();
  try {
    for await (const message of session.stream({ frames: false, signal, tether })) {
      if (message.event === 'checkpoint') checkpoints?.push({ jws: message.data.jws });
      if (message.event !== 'event' || !isStep(message.data)) continue;
      const event = message.data;
      const asks = event.kind === 'control' && event.needsHuman && event.holder?.kind !== 'person';
      // A watcher, or anyone once the session has ended, gets no link.
      const link = asks && (await session.controlLink({ signal }).catch(ignoreError('making a control link')));
      if (event.kind === 'payment' || event.kind === 'lifecycle')
        status.set(describeCost(await session.info({ signal })));
      status.clear();
      write(
        `  ${describeEvent(event)}${link ? `\n  ${describeWaysToHelp(session.id, link).replace('\n', '\n  ')}` : ''}`,
      );
      const cap = event.kind === 'payment' && event.state === 'near_cap' && event.cap;
      // A command that pays from its own wallet signs for no more than its --max-spend, whatever the server allows.
      if (!cap || process.env.AGENT_COMPUTER_WALLET_KEY) continue;
      if (cap === 'session_cap_exceeded') write(`  To raise it: agent-computer sessions cap ${session.id} USD`);
      else write('  To change that: "Wallet and caps" in the dashboard, or PATCH /api/wallet/caps');
    }
  } finally {
    status.stop();
  }
}
