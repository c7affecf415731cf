// Writes THIRD_PARTY_LICENSES.md, and fails the build if anything that ships is not permissively licensed.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../tools.js';

const PERMISSIVE = [
  'MIT',
  'MIT-0',
  'Apache-2.0',
  'BSD-2-Clause',
  'BSD-3-Clause',
  'ISC',
  '0BSD',
  'BlueOak-1.0.0',
  'Unlicense',
];
/** Tolerated by name: a font, and a dependency of werift that we use unchanged. */
const EXCEPTIONS = { '@fontsource-variable/inter': 'OFL-1.1', mediabunny: 'MPL-2.0' };
/** Copied into what browsers load, so their own texts have to travel with it. */
const BUNDLED = [
  'preact',
  'three',
  '@modelcontextprotocol/ext-apps',
  '@modelcontextprotocol/sdk',
  'zod',
  'canonicalize',
  'eventsource-parser',
  '@exodus/bytes',
  '@fontsource-variable/inter',
];

const read = (...path) => readFileSync(join(root, ...path), 'utf8');
const nameOf = (path) => path.replace(/.*node_modules\//, '');

/** The lockfile leaves out the old `licenses` form. */
const licenseOf = (path, entry) =>
  entry.license ?? JSON.parse(read(path, 'package.json')).licenses?.[0]?.type ?? 'none';

function isAllowed(name, license) {
  const choices = license.replace(/[()]/g, '').split(' OR ');
  return EXCEPTIONS[name] === license || choices.some((choice) => PERMISSIVE.includes(choice));
}

function textOf(name) {
  const file = readdirSync(join(root, 'node_modules', name)).find((each) => /^licen[cs]e/i.test(each));
  return `## ${name}\n\n\`\`\`\n${read('node_modules', name, file).trim()}\n\`\`\``;
}

const shipped = Object.entries(JSON.parse(read('package-lock.json')).packages)
  .filter(([path, { dev }]) => path && (!dev || BUNDLED.includes(nameOf(path))))
  .map(([path, entry]) => ({ name: nameOf(path), version: entry.version, license: licenseOf(path, entry) }));
const refused = shipped.filter(({ name, license }) => !isAllowed(name, license));
if (refused.length > 0) {
  throw new Error(`These may not ship: ${refused.map(({ name, license }) => `${name} (${license})`).join(', ')}.`);
}

const page = [
  '# Third-party licences',
  'Programs that run as subprocesses, such as Chromium and ffmpeg, are not part of this package. The 3D scene includes',
  "three.js's builds of Draco and Basis Universal (Apache-2.0, as in LICENSE) and meshoptimizer (MIT).\n",
  '| Package | Version | Licence |\n|---|---|---|',
  ...shipped.map(({ name, version, license }) => `| ${name} | ${version} | ${license} |`),
  ...BUNDLED.map((name) => `\n${textOf(name)}`),
];
mkdirSync(process.argv[2], { recursive: true });
writeFileSync(join(process.argv[2], 'THIRD_PARTY_LICENSES.md'), `${page.join('\n')}\n`);
