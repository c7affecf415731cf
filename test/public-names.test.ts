import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { createProgram } from '../src/cli/program.ts';
import { flagName } from '../src/server/config/setting.ts';
import { SETTINGS } from '../src/server/config/settings.ts';
import { routesOf } from './support/routes.ts';
import { noBrowser, serve } from './support/server.ts';

const read = (url) => readFileSync(new URL(url, import.meta.url), 'utf8');

function expectListed(kind, names, isListedElsewhere = (_line) => false) {
  const listed = read('public-names.txt')
    .split('\n')
    .filter((line) => line.startsWith(`${kind} `));
  const found = names.map((name) => `${kind} ${name}`);
  expect({
    goneButPromised: listed.filter((line) => !found.includes(line)),
    missingFromTheList: found.filter((line) => !listed.includes(line) && !isListedElsewhere(line)),
  }).toEqual({ goneButPromised: [], missingFromTheList: [] });
}

const statementsOf = (url) => ts.createSourceFile(url.pathname, read(url), ts.ScriptTarget.Latest).statements;

/** The public members of a class or an interface. */
function membersOf(url, name) {
  const { members = [] } = statementsOf(url).find((statement) => statement.name?.text === name) ?? {};
  return members.flatMap((member) => member.name?.text ?? []).filter((text) => text !== '#private');
}

/** Reads built declarations, which are what a user sees: they have no `@internal` member. */
function exportsOf(url) {
  const lists = statementsOf(url).filter(ts.isExportDeclaration);
  return lists.flatMap(({ exportClause, moduleSpecifier }) => {
    const source = new URL(moduleSpecifier.text.replace(/\.[jt]s$/, '.d.ts'), url);
    if (!exportClause) return exportsOf(source);
    const names = exportClause.elements.map(({ name }) => name.text);
    return names.flatMap((name) => [name, ...membersOf(source, name).map((member) => `${name}.${member}`)]);
  });
}

function commandsOf(parent) {
  return parent.commands.flatMap((command) => {
    const parts = [...command.options.map(({ long }) => long), ...commandsOf(command)];
    return [command.name(), ...parts.map((part) => `${command.name()} ${part}`)];
  });
}

test('every entry exports the names and members that are listed', () => {
  const entries = Object.entries(JSON.parse(read('../package.json')).exports).filter(([, { types }]) => types);
  const names = entries.flatMap(([entry, { types }]) =>
    exportsOf(new URL(`../${types}`, import.meta.url)).map((name) => `${entry.slice('./'.length)} ${name}`),
  );
  expectListed('export', names);
});

test('the command line has the commands and flags that are listed', () => {
  // Another test holds the settings to the manual's table, so a new one needs no line for each command.
  const settings = Object.keys(SETTINGS).map(flagName);
  expectListed('command', commandsOf(createProgram()), (line) => settings.includes(line.split(' ').at(-1)));
});

test.skipIf(noBrowser)('the server has the routes that are listed', async () => {
  const routes = await routesOf(await serve());
  const names = routes.map(({ method, path }) => `${method.toUpperCase()} ${path}`);
  expectListed('route', names);
});
