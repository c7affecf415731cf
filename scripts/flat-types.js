import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import ts from 'typescript';
import { root } from './tools.js';

const { InTypeAlias, NoTruncation, MultilineObjectLiterals } = ts.TypeFormatFlags;

const builtPath = (module) => join(root, 'dist', `${module}.d.ts`);

/**
 * Copies the declarations that `entry` needs. Those that are inferred from zod schemas are written out in full, so that
 * a package with no dependencies has whole types.
 */
export function writeFlatTypes(entry, folder) {
  const options = { strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ESNext, types: [] };
  const program = ts.createProgram([builtPath(entry)], options);
  const checker = program.getTypeChecker();

  function flatten(module) {
    const aliases = program.getSourceFile(builtPath(module)).statements.filter(ts.isTypeAliasDeclaration);
    const written = aliases
      .filter((alias) => alias.modifiers && !alias.typeParameters)
      .map((alias) => {
        const type = checker.getTypeAtLocation(alias.name);
        const text = checker.typeToString(type, undefined, InTypeAlias | NoTruncation | MultilineObjectLiterals);
        return `export type ${alias.name.text} = ${text};\n`;
      });
    return written.join('');
  }

  const modules = new Set([entry]);
  for (const module of modules) {
    const built = readFileSync(builtPath(module), 'utf8');
    const text = built.includes("from 'zod'") ? flatten(module) : built.replace(/\.ts(['"])/g, '.js$1');
    for (const [, path] of text.matchAll(/['"](\.\.?\/[\w./-]+)\.js['"]/g))
      modules.add(posix.join(posix.dirname(module), path));
    const target = join(folder, `${module}.d.ts`);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, text);
  }
}
