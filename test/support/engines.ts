import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { SUPPORTED } from '../../src/brain/strategies/engine/installed.ts';
import { call } from './model-server.ts';

const run = promisify(execFile);
const CACHE = fileURLToPath(new URL('../../.cache/engines', import.meta.url));

const INSTALL = {
  stagehand: (folder, version) =>
    run('npm', [
      'install',
      '--prefix',
      folder,
      '--ignore-scripts',
      '--no-audit',
      `@browserbasehq/stagehand@${version}`,
    ]),
  async 'browser-use'(folder, version) {
    await run('python3', ['-m', 'venv', folder]);
    const quietly = ['--quiet', '--no-compile', '--disable-pip-version-check'];
    await run(join(folder, 'bin/pip'), ['install', ...quietly, `browser-use==${version}`]);
  },
};

/** The folder that holds the tested version of an engine, or nothing if it cannot be installed. */
export async function installEngine(name) {
  const version = SUPPORTED[name].tested;
  const folder = join(CACHE, `${name}-${version}`);
  const mark = join(folder, 'installed');
  if (existsSync(mark)) return folder;
  try {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await INSTALL[name](folder, version);
    writeFileSync(mark, '');
    return folder;
  } catch (error) {
    console.warn(`${name} could not be installed: ${error.message}`);
    return undefined;
  }
}

export const toolsOf = (request) => request.body.tools?.map((tool) => (tool.function ?? tool).name) ?? [];

function idIn(text, pattern) {
  const id = [...text.matchAll(new RegExp(pattern, 'g'))].at(-1)?.[1];
  if (!id) throw new Error(`There is no ${pattern} in:\n${text.slice(-3000)}`);
  return id;
}

const element = (request, label, method, ...args) => ({
  elementId: idIn(request.text, `\\[(\\d+-\\d+)\\] ${label}`),
  description: label,
  method,
  arguments: args,
});

const step = (...action) =>
  call('answer', { evaluation_previous_goal: 'Fine', memory: '', next_goal: 'Going on.', action });

/**
 * What a model says to each engine to do one thing on the small site: a list of replies for `startModelServer`.
 * Stagehand's agent hands a step to its act, observe or extract, which ask the model again.
 */
export const SCRIPTS = {
  stagehand: {
    addOne: [
      { text: 'Going on.', ...call('act', { action: 'click Add one' }) },
      (request) => call('answer', { action: element(request, 'button: Add one', 'click'), twoStep: false }),
    ],
    typeNote: (text) => [
      call('fillForm', { fields: [{ action: `type ${text} into Note` }] }),
      (request) => call('answer', { elements: [element(request, 'textbox: Note', 'fill', text)] }),
    ],
    extractCount: [
      call('extract', { instruction: 'the count', schema: { type: 'object', properties: { n: { type: 'string' } } } }),
      (request) => call('answer', { n: `Extracted ${idIn(request.text, 'Count: (\\d+)')}` }),
      call('answer', { progress: 'all', completed: true }),
    ],
    look: [call('screenshot')],
    acceptDialog: [call('answer', { accept: true })],
    readFile: (path) => [call('goto', { url: `file://${path}` }), call('ariaTree')],
    goTo: (url) => [call('goto', { url })],
    askHuman: (reason) => [call('ask_human', { reason })],
    finish: (summary, json?, taskComplete = true) => [
      { text: 'That is all.' },
      call('done', { reasoning: summary, taskComplete, output: json && { json } }),
    ],
  },
  'browser-use': {
    addOne: [(request) => step({ click: { index: Number(idIn(request.text, '\\[(\\d+)\\]<button')) } })],
    typeNote: (text) => [
      (request) => step({ input: { index: Number(idIn(request.text, '\\[(\\d+)\\]<input')), text } }),
    ],
    extractCount: [
      step({ extract: { query: 'the count' } }),
      (request) => ({ text: `Extracted ${idIn(request.text, 'Count: (\\d+)')}` }),
    ],
    look: [step({ wait: { seconds: 0 } })],
    acceptDialog: [],
    readFile: (path) => [step({ navigate: { url: `file://${path}` } }), step({ read_file: { file_name: path } })],
    goTo: (url) => [step({ navigate: { url } })],
    askHuman: (reason) => [step({ ask_human: { reason } })],
    finish: (text, output?, success = true) => [step({ done: { text, success, output } })],
  },
};
