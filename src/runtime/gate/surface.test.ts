import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { requireHandler } from './surface.ts';

const pathOf = (file) => fileURLToPath(new URL(file, import.meta.url));
const TABLE = pathOf('../../protocol/action.ts');
const SURFACES = ['../browser/browser-surface.ts', '../desktop/desktop-surface.ts', '../desktop/cua/cua-surface.ts'];

const rowFor = (type, tiers) => `defineAction({
  schema: action('${type}', {}),
  tiers: ${JSON.stringify(tiers)},
  tool: { description: 'A test.' },
  summarize: () => 'A test',
  personSummary: null,
  isRepeatable: () => true,
}),`;

/** The compiler's complaints about each surface, once the table has these rows too. */
function compileWith(rows) {
  const { config } = ts.readConfigFile(pathOf('../../../tsconfig.json'), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, pathOf('../../..'));
  const host = ts.createCompilerHost(options);
  const table = readFileSync(TABLE, 'utf8').replace('const TABLE = [', `$&${rows.join('')}`);
  host.readFile = (file) => (file === TABLE ? table : ts.sys.readFile(file));
  const program = ts.createProgram(SURFACES.map(pathOf), options, host);
  return SURFACES.map((file) =>
    program
      .getSemanticDiagnostics(program.getSourceFile(pathOf(file)))
      .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ' ')),
  );
}

test('a tier that lacks a handler for one of its actions does not compile', () => {
  const [browser, desktop, cua] = compileWith([rowFor('print', ['browser']), rowFor('lock', ['desktop'])]);
  expect(browser).toEqual([expect.stringContaining("Property 'print' is missing")]);
  expect(desktop).toEqual([expect.stringContaining("Property 'lock' is missing")]);
  expect(cua).toEqual([]);
});

test('an action with no handler is refused in words', () => {
  const refusal = (words) =>
    expect.objectContaining({ code: 'action_failed', message: expect.stringContaining(words) });
  expect(() => requireHandler({}, { type: 'launch', app: 'files' })).toThrow(refusal('tier "desktop"'));
  expect(() => requireHandler({}, { type: 'back' })).toThrow(refusal('has no back action'));
});
