import { counted } from '../base/text.ts';
import type { AgentComputer, BatchHandle, RowBatch } from '../sdk/index.ts';
import { createStatusLine, describeWaysToHelp } from './progress.ts';
import { say } from './terminal.ts';

const BAR_WIDTH = 24;
/** A pipe gets a line for each of this many parts of a batch, in place of the bar. */
const LINES_TO_PIPE = 20;

const countEnded = ({ counts }: RowBatch): number => counts.succeeded + counts.failed + counts.unknown;

export function describeCounts({ counts }: RowBatch): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([state, count]) => `${count} ${state}`).join(', ');
}

export function describeBatchCost({ spentUsd, minutesBilled, testMoney }: RowBatch): string {
  const minutes = counted(minutesBilled, 'minute');
  return Number(spentUsd) === 0
    ? `free, ${minutes}`
    : `$${spentUsd}${testMoney ? ' of test money' : ''} for ${minutes}`;
}

function drawBar(batch: RowBatch): string {
  const ended = countEnded(batch);
  const bar = '█'.repeat(Math.floor((ended / batch.total) * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  return `${bar} ${ended}/${batch.total}  ${describeCounts(batch)}`;
}

/** Shows a batch's progress until it ends, with a link whenever one of its computers asks for a person. */
export async function showProgress(computer: AgentComputer, handle: BatchHandle, signal?: AbortSignal) {
  const status = createStatusLine();
  let asking: string[] = [];
  let lastPart = -1;
  async function onProgress(batch: RowBatch): Promise<void> {
    status.set(drawBar(batch));
    const part = Math.floor((countEnded(batch) / batch.total) * LINES_TO_PIPE);
    if (!process.stderr.isTTY && part !== lastPart) say(drawBar(batch));
    lastPart = part;
    for (const { sessionId, reason } of batch.needsHuman.filter(({ sessionId }) => !asking.includes(sessionId))) {
      // A key that may only read gets no link, and neither does a session that has just ended.
      const link = await computer
        .getSession(sessionId)
        .controlLink()
        .catch(() => undefined);
      status.clear();
      say(`A person is needed: ${reason}${link ? `\n${describeWaysToHelp(sessionId, link)}` : ''}`);
    }
    asking = batch.needsHuman.map(({ sessionId }) => sessionId);
  }
  return handle.wait({ onProgress, signal }).finally(status.stop);
}
