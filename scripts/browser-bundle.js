import { join } from 'node:path';
import { build } from 'vite';
import { root } from './tools.js';

const squeeze = (css) =>
  css
    .replace(/\s+/g, ' ')
    .replace(/ ?([{};>!]) ?|([:,`]) /g, '$1$2')
    .replaceAll(';}', '}');

/** The minifier leaves strings alone, and the element's stylesheets are strings. */
const squeezeStyles = {
  name: 'squeeze-styles',
  enforce: 'pre',
  transform: (code) => code.replace(/(?<=\/\* css \*\/ )`[^`]*`/g, squeeze),
};

/**
 * Bundles a module under src/ into one minified file. With `isSplit`, what it imports on demand stands beside it.
 * `standIns` maps an import, as it is written, to the module under src/ that takes its place.
 */
export function bundle(entry, outDir, fileName, format, { isSplit = false, standIns = {} } = {}) {
  const lib = { entry: join(root, 'src', entry), formats: [format], name: 'agentComputer', fileName: () => fileName };
  // Keeping `const` at the top level lets the minifier inline constants.
  const output = { minify: true, topLevelVar: false, codeSplitting: isSplit, chunkFileNames: '[name].js' };
  // What both files use stays in the first, and not in a third.
  const preserveEntrySignatures = 'allow-extension';
  return build({
    configFile: false,
    logLevel: 'warn',
    resolve: {
      alias: Object.entries(standIns).map(([find, path]) => ({ find, replacement: join(root, 'src', path) })),
    },
    plugins: [squeezeStyles],
    build: { lib, outDir, emptyOutDir: false, target: 'es2022', rolldownOptions: { output, preserveEntrySignatures } },
  });
}
