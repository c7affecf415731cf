// Node takes over a second to find and load the 1,500 modules of a server's start, and a third of that for a bundle.
// Only the command is bundled. The package's exports stay as `tsc` wrote them, and share a program's own libraries.
import { dirname, join, relative, sep } from 'node:path';
import { build } from 'vite';

/** The libraries of every start. The others are loaded on first use, and some need files of their own. */
const BUNDLED = [
  ...['@exodus/bytes', '@hono/node-server', '@hono/zod-openapi', '@modelcontextprotocol/sdk'],
  ...['@node-oauth/oauth2-server', 'canonicalize', 'commander', 'croner', 'csv-stringify', 'diff'],
  ...['hono', 'http-message-sig', 'ipaddr.js', 'jose', 'kysely', 'otpauth', 'pino', 'prom-client', 'proxy-chain'],
  ...['eventsource-parser', 'rate-limiter-flexible', 'standardwebhooks', 'ws', 'zod'],
];
const BUNDLER_HELPERS = '@oxc-project/runtime';
/** `ws` uses these if they are installed. */
const OPTIONAL = ['bufferutil', 'utf-8-validate'];

/** Replaces `cli/run-program.js` in a compiled folder with a bundle, whose other parts go into `program/`. */
export async function bundleProgram(dist) {
  const isOurs = (id) => id.startsWith(dist.replaceAll(sep, '/'));
  function external(name, importer, isResolved) {
    if (isResolved || !importer || !isOurs(importer) || name.startsWith('.')) return OPTIONAL.includes(name);
    return ![...BUNDLED, BUNDLER_HELPERS].some((bundled) => `${name}/`.startsWith(`${bundled}/`));
  }
  // A module finds its files from where it was compiled to. Every part of the bundle is one folder below `dist`.
  const keepPlaces = {
    name: 'keep-places',
    transform(code, id) {
      if (!isOurs(id) || !code.includes('import.meta.url')) return null;
      const place = JSON.stringify(`../${relative(dist, id).replaceAll(sep, '/')}`);
      return code.replaceAll('import.meta.url', `new URL(${place}, import.meta.url).href`);
    },
  };
  const output = { entryFileNames: 'cli/[name].js', chunkFileNames: 'program/[name]-[hash].js', comments: false };
  await build({
    configFile: false,
    logLevel: 'warn',
    root: dirname(dist),
    plugins: [keepPlaces],
    ssr: { noExternal: true },
    build: {
      ssr: join(dist, 'cli/run-program.js'),
      outDir: dist,
      emptyOutDir: false,
      target: 'esnext',
      license: { fileName: 'program/LICENSES.md' },
      rolldownOptions: { external, output },
    },
  });
}
