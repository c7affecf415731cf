import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { createProgram } from '../src/cli/program.ts';
import { ROUTES } from '../src/protocol/api/index.ts';

const pathOf = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const read = (path) => readFileSync(pathOf(path), 'utf8');
const listed = read('test/public-names.txt').trim().split('\n');

function expectKept(kind, names) {
  const found = new Set(names.map((name) => `${kind} ${name}`));
  expect(listed.filter((line) => line.startsWith(`${kind} `) && !found.has(line))).toEqual([]);
}

/** Lists an entry's exports and their members from the built declarations, which are what a user sees. */
function exportsOf(program, path) {
  const checker = program.getTypeChecker();
  return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path))).flatMap((symbol) => {
    const members = checker.getDeclaredTypeOfSymbol(symbol).getProperties();
    return [symbol.name, ...members.map(({ name }) => `${symbol.name}.${name}`)];
  });
}

function commandsOf(parent) {
  return parent.commands.flatMap((command) => {
    const parts = [...command.options.map(({ long }) => long), ...commandsOf(command)];
    return [command.name(), ...parts.map((part) => `${command.name()} ${part}`)];
  });
}

test('every listed export and member is still there', () => {
  const entries = Object.entries(JSON.parse(read('package.json')).exports).filter(([, { types }]) => types);
  const options = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ESNext, types: [] };
  const program = ts.createProgram(
    entries.map(([, { types }]) => pathOf(types)),
    options,
  );
  const names = entries.flatMap(([entry, { types }]) =>
    exportsOf(program, pathOf(types)).map((name) => `${entry.slice('./'.length)} ${name}`),
  );
  expectKept('export', names);
});

test('every listed command and flag is still there', () => {
  expectKept('command', commandsOf(createProgram()));
});

test('every listed route is still there', () => {
  expectKept(
    'route',
    Object.keys(ROUTES).map((name) => name.replace(/:(\w+)\+?/g, '{$1}')),
  );
});

test('the list holds no name that the user docs never mention', () => {
  const pages = ['docs', 'examples'].flatMap((folder) =>
    readdirSync(pathOf(folder)).map((name) => `${folder}/${name}`),
  );
  const forUsers = pages.filter((path) => /\.(md|js)$/.test(path) && !/architecture|contributing/.test(path));
  const words = new Set(['README.md', ...forUsers].flatMap((path) => read(path).match(/[\w-]+/g)));
  const lastWordOf = (line) =>
    line
      .replace(/\{\w+\}/g, '')
      .match(/[\w-]+/g)
      .at(-1);
  expect(listed.filter((line) => !words.has(lastWordOf(line)))).toEqual([]);
});
