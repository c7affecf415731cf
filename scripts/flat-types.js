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

  const textOf = (type) => checker.typeToString(type, undefined, InTypeAlias | NoTruncation | MultilineObjectLiterals);

  function writeOut(declaration) {
    const type = checker.getTypeAtLocation(declaration.name);
    if (ts.isTypeAliasDeclaration(declaration)) return textOf(type);
    // An interface would be printed as its own name.
    const fields = type.getProperties().map((field) => {
      const mark = field.flags & ts.SymbolFlags.Optional ? '?' : '';
      return `${field.name}${mark}: ${textOf(checker.getTypeOfSymbol(field))};`;
    });
    return `{ ${fields.join(' ')} }`;
  }

  function flatten(module) {
    const { statements } = program.getSourceFile(builtPath(module));
    const aliases = statements.filter((each) => ts.isTypeAliasDeclaration(each) && each.modifiers);
    return [...aliases, ...statements.filter(ts.isInterfaceDeclaration)]
      .filter((declaration) => !declaration.typeParameters)
      .map((declaration) => `export type ${declaration.name.text} = ${writeOut(declaration)};\n`)
      .join('');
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
