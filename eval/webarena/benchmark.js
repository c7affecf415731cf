import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkVerifiers, runVerifier, spawnApp } from './python.js';
import { chooseTasks } from './tasks.js';

const START_MS = 30_000;

/** WebArena-Infinity from a clone, scored by its own verifiers. `runEpisode` describes what a benchmark is. */
export async function openWebArena({ webarena: clone, ...choice }) {
  const tasks = chooseTasks(clone, choice);
  await checkVerifiers(tasks.map(({ verify }) => verify));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  return {
    source: 'WebArena-Infinity',
    endpoint: `127.0.0.1:${port}`,
    limits: { maxSteps: 50, timeoutS: 1800 },
    cases: tasks.map(({ name, difficulty }) => ({ name, difficulty })),
    /** Each episode has a new server and a new browser, so it inherits no state from the last. */
    async begin({ name }) {
      const task = tasks.find((candidate) => candidate.name === name);
      const app = await spawnApp(task.folder, port);
      try {
        await waitUntilOk(app, url, `The server in ${task.folder} did not start.`);
      } catch (error) {
        await app.close();
        throw error;
      }
      return {
        url,
        async instruction() {
          // The page holds the state, and sends the server a copy when it loads and at each change.
          await waitUntilOk(app, `${url}/api/state`, `The page of ${name} did not send its state.`);
          return task.instruction;
        },
        async judge(brainDone) {
          await brainDone;
          app.assertRunning();
          return runVerifier(task.verify, url);
        },
        close: app.close,
      };
    },
  };
}

async function waitUntilOk(app, url, complaint) {
  const signal = AbortSignal.timeout(START_MS);
  for (; !signal.aborted; await sleep(50)) {
    app.assertRunning();
    const isOk = await fetch(url, { signal }).then(
      (response) => response.arrayBuffer().then(() => response.ok),
      () => false,
    );
    if (isOk) return;
  }
  throw new Error(complaint);
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
