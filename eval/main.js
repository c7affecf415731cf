import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { openModels } from 'agent-computer/brain';
import { startServer } from 'agent-computer/server';
import dotenv from 'dotenv';
import { runEpisode } from './episode.js';
import { openMiniWob } from './miniwob/benchmark.js';
import { readOptions } from './options.js';
import { installPromptMeter } from './prompt-meter.js';
import { episodeInWords, summarize, summaryInWords } from './report.js';
import { openWebArena } from './webarena/benchmark.js';

async function evaluate(rig, model, options) {
  const { source, cases, limits } = rig.benchmark;
  const { out, maxSteps = limits.maxSteps, timeoutS = limits.timeoutS } = options;
  const episodes = [];
  mkdirSync(dirname(out), { recursive: true });
  for (const testCase of cases) {
    const episode = await runEpisode(rig, testCase, { maxSteps, timeoutS });
    // A wrong key or a server that is down is no measure of the model.
    if (episode.modelFailed && episode.turns === 0 && episodes.length === 0) throw new Error(episode.summary);
    episodes.push(episode);
    console.log(episodeInWords(episode));
    writeFileSync(out, JSON.stringify({ model, source, maxSteps, ...summarize(episodes), details: episodes }, null, 2));
  }
  console.log(`\n${summaryInWords(model, summarize(episodes))}\nEvery episode is in ${out}.`);
}

async function main() {
  dotenv.config({ quiet: true });
  const options = readOptions();
  const { modelBaseUrl, stepTimeout } = options;
  const model = openModels({ env: process.env, model: options.model, baseUrl: modelBaseUrl }).choose().id;
  const benchmark = await (options.webarena === undefined ? openMiniWob(options) : openWebArena(options));
  const meter = installPromptMeter();
  const dataDir = mkdtempSync(join(tmpdir(), 'agent-computer-eval-'));
  process.once('exit', () => rmSync(dataDir, { recursive: true, force: true }));
  process.once('SIGINT', () => process.exit(130));
  let server;
  try {
    server = await startServer({
      port: 0,
      dataDir,
      price: '0',
      model,
      modelBaseUrl,
      stepTimeout,
      allowPrivate: [benchmark.endpoint],
      demoShop: false,
      logLevel: 'warn',
      // These sessions do not belong in the operator's own database.
      env: { ...process.env, DATABASE_URL: undefined },
    });
    await evaluate({ server, benchmark, meter }, model, options);
  } finally {
    await server?.close();
    benchmark.close?.();
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
