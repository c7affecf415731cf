import { setTimeout as sleep } from 'node:timers/promises';
import { AgentComputer } from 'agent-computer/sdk';

const START_MS = 30_000;
/** A reward is posted by the page, so it can arrive just after the model has finished. */
const LATE_REWARD_MS = 1000;

/** Runs one episode through the public API. It ends when the page gives a reward, or the brain gives a result. */
export async function runEpisode(server, pages, { task, seed, maxSteps, timeoutS }) {
  const episode = pages.episode(task, seed);
  const started = Date.now();
  const session = await new AgentComputer(server).startSession({
    startUrl: episode.url,
    allowDomains: ['127.0.0.1'],
    maxSteps,
    maxDurationS: timeoutS,
    idleTimeoutS: timeoutS,
  });
  const events = [];
  let instruction;
  let reward;
  let receipt;
  try {
    instruction = await Promise.race([episode.instruction, sleep(START_MS, undefined, { ref: false })]);
    if (instruction === undefined) throw new Error(`The page of ${task} did not start an episode.`);
    await instruct(server, session, instruction);
    const brainDone = follow(session, events).then(() => sleep(LATE_REWARD_MS));
    reward = await Promise.race([episode.reward, brainDone]);
  } finally {
    receipt = await session.stop();
  }
  const { result } = receipt;
  return {
    task,
    seed,
    instruction,
    reward: reward ?? null,
    solved: reward === 1,
    status: result?.status,
    summary: result?.summary,
    modelFailed: receipt.endReason === 'brain_failed',
    steps: result?.steps ?? 0,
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

export function summarize(episodes) {
  const total = (count) => episodes.reduce((sum, episode) => sum + count(episode), 0);
  const steps = total((episode) => episode.steps);
  const perStep = (field) => Math.round(total((episode) => episode.usage[field]) / Math.max(1, steps));
  return {
    episodes: episodes.length,
    solved: total((episode) => Number(episode.solved)),
    falseClaims: total((episode) => Number(episode.status === 'succeeded' && !episode.solved)),
    modelFailures: total((episode) => Number(episode.modelFailed)),
    steps,
    inputTokensPerStep: perStep('inputTokens'),
    cachedTokensPerStep: perStep('cachedInputTokens'),
    outputTokensPerStep: perStep('outputTokens'),
    seconds: total((episode) => episode.seconds),
  };
}
