import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { openModels } from 'agent-computer/brain';
import { startServer } from 'agent-computer/server';
import { Command, InvalidArgumentError, Option } from 'commander';
import dotenv from 'dotenv';
import { runEpisode, summarize } from './episode.js';
import { installPages, PACKAGE, servePages, taskNames } from './pages.js';
import { SUBSETS } from './subsets.js';

function positive(text) {
  if (!/^[1-9]\d*$/.test(text.trim())) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function readOptions() {
  return new Command('npm run eval --')
    .description("Runs MiniWoB++ through the public API, scored by the pages' own reward.")
    .addOption(
      new Option('--model <provider/id>', 'default: by the provider key that is set').env('AGENT_COMPUTER_MODEL'),
    )
    .addOption(new Option('--model-base-url <url>', "the model's server").env('AGENT_COMPUTER_MODEL_BASE_URL'))
    .option('--tasks <names>', '"all", "small", or names separated by commas', 'small')
    .option('--seeds <numbers>', 'separated by commas', (text) => text.split(',').map(positive), [1, 2, 3])
    .option('--max-steps <n>', 'model turns in an episode', positive, 10)
    .option('--timeout-s <n>', 'the longest episode', positive, 600)
    .option('--out <file>', 'every episode, as JSON', '.cache/eval.json')
    .parse()
    .opts();
}

function chooseTasks(choice, known) {
  if (choice === 'all') return known;
  const tasks = Object.hasOwn(SUBSETS, choice) ? SUBSETS[choice] : choice.split(',').map((name) => name.trim());
  const unknown = tasks.find((task) => !known.includes(task));
  if (unknown !== undefined) throw new Error(`There is no task "${unknown}". The tasks are: ${known.join(', ')}.`);
  return tasks;
}

async function evaluate(server, pages, tasks, { model, seeds, maxSteps, timeoutS, out }) {
  const episodes = [];
  mkdirSync(dirname(out), { recursive: true });
  for (const seed of seeds) {
    for (const task of tasks) {
      const episode = await runEpisode(server, pages, { task, seed, maxSteps, timeoutS });
      // A wrong key or a server that is down is no measure of the model.
      if (episode.modelFailed && episode.steps === 0 && episodes.length === 0) throw new Error(episode.summary);
      episodes.push(episode);
      const outcome = `reward ${episode.reward ?? 'none'}, ${episode.steps} steps, ${episode.seconds} s`;
      console.log(`${episode.solved ? 'solved' : 'missed'}  ${task} (seed ${seed}): ${outcome}`);
      const report = { model, pages: PACKAGE, tasks, seeds, maxSteps, ...summarize(episodes), details: episodes };
      writeFileSync(out, JSON.stringify(report, null, 2));
    }
  }
  return summarize(episodes);
}

function print(total, { model, out }) {
  const rate = Math.round((100 * total.solved) / total.episodes);
  console.log(`\n${model} solved ${total.solved} of ${total.episodes} episodes (${rate}%) in ${total.seconds} s.`);
  console.log(
    `It claimed success in ${total.falseClaims} that it had not solved, and gave no answer in ${total.modelFailures}.`,
  );
  const input = `${total.inputTokensPerStep} in (${total.cachedTokensPerStep} cached)`;
  console.log(`Tokens per step: ${input}, ${total.outputTokensPerStep} out. Every episode is in ${out}.`);
}

async function main() {
  dotenv.config({ quiet: true });
  const given = readOptions();
  const { modelBaseUrl } = given;
  const model = openModels({ env: process.env, model: given.model, baseUrl: modelBaseUrl }).choose().id;
  const options = { ...given, model };
  const folder = installPages();
  const tasks = chooseTasks(options.tasks, taskNames(folder));

  const pages = await servePages(folder);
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
      allowPrivate: [pages.endpoint],
      demoShop: false,
      logLevel: 'warn',
      // These sessions do not belong in the operator's own database.
      env: { ...process.env, DATABASE_URL: undefined },
    });
    print(await evaluate(server, pages, tasks, options), options);
  } finally {
    await server?.close();
    pages.close();
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
