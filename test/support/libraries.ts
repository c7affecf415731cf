import { existsSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { openSite } from './pages.ts';
import { skipWithout } from './programs.ts';

const folder = fileURLToPath(new URL('libraries/', import.meta.url));
const TYPES = { '.js': 'text/javascript', '.mjs': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

export const noLibraries = skipWithout(
  'the page libraries (npm ci --prefix test/support/libraries)',
  existsSync(`${folder}node_modules`),
);

/** A site that also serves the files of real editors and widgets, as in `/lib/quill/dist/quill.js`. */
export async function openLibrarySite() {
  const site = await openSite((request, response) => {
    const path = `${folder}node_modules${new URL(request.url, 'http://site').pathname.replace(/^\/lib/, '')}`;
    if (!existsSync(path)) return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': `${TYPES[extname(path)] ?? 'application/octet-stream'}; charset=utf-8` });
    response.end(readFileSync(path));
  });
  return {
    ...site,
    /** Bundles a module that imports libraries, and returns the tag that loads it. */
    async script(source) {
      const code = await bundle(source);
      const url = site.add((_, response) => response.setHeader('content-type', 'text/javascript').end(code));
      return `<meta charset="utf-8"><script defer src="${url}"></script>`;
    },
  };
}

async function bundle(source) {
  const entry = `${folder}entry.js`;
  const [{ output }] = await build({
    root: folder,
    configFile: false,
    logLevel: 'error',
    define: { 'process.env.NODE_ENV': '"production"' },
    plugins: [
      { name: 'entry', resolveId: (id) => (id === entry ? id : null), load: (id) => (id === entry ? source : null) },
    ],
    build: { write: false, minify: false, lib: { entry, formats: ['iife'], name: 'page' } },
  });
  return output[0].code;
}
