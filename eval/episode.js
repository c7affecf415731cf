import { AgentComputer } from 'agent-computer/sdk';

/**
 * Runs one of a benchmark's `cases` as one session, through the public API.
 *
 * `benchmark.begin(testCase)` gives the page's `url`, its `instruction()` once the page is ready, and `judge(brainDone)`,
 * which resolves with `solved` and ends the episode. The episode and the benchmark may each have a `close`.
 */
export async function runEpisode({ server, benchmark, meter }, testCase, { maxSteps, timeoutS }) {
  const started = Date.now();
  const episode = await benchmark.begin(testCase);
  const events = [];
  let session;
  let instruction;
  let judgement;
  let receipt;
  try {
    session = await new AgentComputer(server).startSession({
      startUrl: episode.url,
      // Some pages link to web fonts.
      allowDomains: ['127.0.0.1'],
      maxSteps,
      maxDurationS: timeoutS,
      idleTimeoutS: timeoutS,
    });
    instruction = await episode.instruction();
    await instruct(server, session, instruction);
    judgement = await episode.judge(follow(session, events));
  } finally {
    receipt = await session?.stop().finally(episode.close);
    if (!session) await episode.close?.();
  }
  const { result } = receipt;
  return {
    ...testCase,
    instruction,
    ...judgement,
    status: result?.status,
    falseClaim: result?.status === 'succeeded' && !judgement.solved,
    summary: result?.summary,
    modelFailed: receipt.endReason === 'brain_failed',
    ...meter.take(),
    usage: result?.usage ?? { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0 },
    seconds: Math.round((Date.now() - started) / 1000),
    actions: events
      .filter(({ kind }) => kind === 'action')
      .map(({ summary, error }) => (error ? `${summary}: ${error}` : summary)),
  };
}

async function instruct({ url }, { id, token }, instruction) {
  const response = await fetch(`${url}/api/sessions/${id}/instructions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ instruction }),
  });
  if (!response.ok) throw new Error((await response.json()).message);
}

async function follow(session, events) {
  for await (const event of session.events()) {
    events.push(event);
    // Nobody is there to help.
    if (event.topic === 'result' || event.needsHuman) return;
  }
}
