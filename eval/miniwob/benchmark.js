import { setTimeout as sleep } from 'node:timers/promises';
import { installPages, PACKAGE, servePages, taskNames } from './pages.js';
import { SUBSETS } from './subsets.js';

const START_MS = 30_000;
/** A reward is posted by the page, so it can arrive just after the model has finished. */
const LATE_REWARD_MS = 1000;

/** MiniWoB++, scored by the pages' own reward. `runEpisode` describes what a benchmark is. */
export async function openMiniWob({ tasks: choice = 'small', seeds = [1, 2, 3] }) {
  const folder = installPages();
  const tasks = chooseTasks(choice, taskNames(folder));
  const pages = await servePages(folder);
  return {
    source: PACKAGE,
    endpoint: pages.endpoint,
    limits: { maxSteps: 10, timeoutS: 600 },
    cases: seeds.flatMap((seed) => tasks.map((task) => ({ name: `${task} (seed ${seed})`, task, seed }))),
    async begin({ task, seed }) {
      const episode = pages.episode(task, seed);
      return {
        url: episode.url,
        async instruction() {
          const instruction = await Promise.race([episode.instruction, sleep(START_MS, undefined, { ref: false })]);
          if (instruction === undefined) throw new Error(`The page of ${task} did not start an episode.`);
          return instruction;
        },
        async judge(brainDone) {
          const reward = await Promise.race([episode.reward, brainDone.then(() => sleep(LATE_REWARD_MS, null))]);
          return { solved: reward === 1, reward };
        },
      };
    },
    close: pages.close,
  };
}

function chooseTasks(choice, known) {
  if (choice === 'all') return known;
  const tasks = Object.hasOwn(SUBSETS, choice) ? SUBSETS[choice] : choice.split(',').map((name) => name.trim());
  const unknown = tasks.find((task) => !known.includes(task));
  if (unknown !== undefined) throw new Error(`There is no task "${unknown}". The tasks are: ${known.join(', ')}.`);
  return tasks;
}
