import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';

const TASK_FILE = 'real-tasks.json';
const Tasks = z.array(
  z.object({ id: z.string(), difficulty: z.string(), instruction: z.string(), verify: z.string() }),
);

/** The tasks of a clone that the options choose. No file of an app that was not chosen is opened. */
export function chooseTasks(clone, { apps, tasks, difficulty }) {
  const root = resolve(clone, 'apps');
  const known = existsSync(root) ? readdirSync(root).filter((app) => existsSync(join(root, app, TASK_FILE))) : [];
  if (known.length === 0) {
    throw new Error(`${clone} has no apps/*/${TASK_FILE}. Name the folder of a clone of WebArena-Infinity.`);
  }
  const names = tasks && tasks !== 'all' ? tasks.split(',').map((name) => name.trim()) : undefined;
  const namedApps = names?.every((name) => name.includes('/')) ? names.map((name) => name.split('/')[0]) : undefined;
  const chosenApps = [...new Set(apps ?? namedApps ?? known.sort())];
  const unknownApp = chosenApps.find((app) => !known.includes(app));
  if (unknownApp !== undefined) throw new Error(`There is no app "${unknownApp}". The apps are: ${known.join(', ')}.`);

  const all = chosenApps.flatMap((app) => readTasks(app, join(root, app)));
  const named = names ? [...new Set(names.flatMap((name) => findTasks(all, name)))] : all;
  const chosen = named.filter((task) => !difficulty || difficulty.includes(task.difficulty));
  if (chosen.length === 0) throw new Error(`None of the chosen tasks is ${difficulty?.join(' or ') ?? 'there'}.`);
  return chosen;
}

function readTasks(app, folder) {
  const file = join(folder, TASK_FILE);
  try {
    const tasks = Tasks.parse(JSON.parse(readFileSync(file, 'utf8')));
    return tasks.map((task) => ({ ...task, name: `${app}/${task.id}`, folder, verify: join(folder, task.verify) }));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : error.message;
    throw new Error(`${file} is not a list of tasks: ${cause}`);
  }
}

function findTasks(tasks, name) {
  const found = tasks.filter((task) => task.name === name || task.id === name);
  if (found.length === 0) throw new Error(`There is no task "${name}". Name one as in ${tasks[0]?.name}.`);
  return found;
}
