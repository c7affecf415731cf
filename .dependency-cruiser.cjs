const low = ['base', 'protocol', 'ports'];
const stored = [...low, 'guard', 'store'];
const parts = [...stored, 'verify', 'media', 'provenance', 'commerce', 'files', 'documents', 'runtime', 'brain'];
const belowSessions = [...parts, 'accounts', 'library', 'moderation'];
const belowServer = [...belowSessions, 'sessions', 'rooms', 'jobs', 'cluster'];
const wire = ['base', 'protocol'];

/** These files use nothing of Node's and no schema, so code for browsers may import them. */
const PORTABLE_BASE =
  '^src/(base/(amounts|certificate-files|errors|ivf-reader|link-watch|text-file)|protocol/(defaults|live-view|pricing|tokens|withdrawn))\\.ts$';

/**
 * What each folder under src/ may import. A name in `types` may be imported with `import type` only, except for the
 * files of `PORTABLE_BASE`.
 */
const layers = {
  base: {},
  protocol: { code: ['base'] },
  ports: { types: wire },
  guard: { code: low },
  verify: { types: wire },
  media: { code: low },
  store: { code: low },
  provenance: { code: [...stored, 'verify'] },
  commerce: { code: stored },
  files: { code: [...low, 'guard'] },
  documents: { code: [...low, 'guard'] },
  runtime: { code: [...low, 'guard', 'files', 'documents'] },
  brain: { code: [...low, 'guard'] },
  accounts: { code: stored },
  library: { code: stored },
  moderation: { code: stored },
  sessions: { code: belowSessions },
  rooms: { code: [...belowSessions, 'sessions'] },
  jobs: { code: [...belowSessions, 'sessions'] },
  cluster: { code: [...belowSessions, 'sessions', 'rooms'] },
  server: { code: [...belowServer, 'sdk', 'mcp'] },
  ops: { code: [...belowServer, 'server'] },
  sdk: { code: ['verify'], types: wire },
  mcp: { code: [...wire, 'sdk'] },
  cli: { code: [...wire, 'guard', 'store', 'verify', 'commerce', 'sdk', 'mcp', 'server', 'ops'] },
  scene: { types: wire },
  embed: { code: ['sdk', 'scene'], types: wire },
  web: { code: ['sdk', 'verify', 'embed'], types: wire },
};

const folders = (names) => `^src/(${names.join('|')})/`;

function rulesFor([name, { code = [], types = [] }]) {
  const from = { path: folders([name]) };
  const rules = [{ name: `${name}-imports`, from, to: { path: '^src/', pathNot: folders([name, ...code, ...types]) } }];
  if (types.length > 0) {
    const to = { path: folders(types), pathNot: PORTABLE_BASE, dependencyTypesNot: ['type-only'] };
    rules.push({ name: `${name}-types-only`, from, to });
  }
  return rules;
}

const rules = [
  ...Object.entries(layers).flatMap(rulesFor),
  { name: 'known-folders', from: { path: '^src/', pathNot: folders(Object.keys(layers)) }, to: {} },
  { name: 'no-cycles', from: {}, to: { circular: true } },
  {
    name: 'no-dev-dependencies',
    from: { path: '^src/', pathNot: '^src/(web|embed/mcp-app)/' },
    to: { dependencyTypes: ['npm-dev'], dependencyTypesNot: ['type-only'] },
  },
  {
    name: 'portable',
    comment: 'The SDK and the verifier run in browsers; the two small libraries that they use can be bundled.',
    from: { path: folders(['sdk', 'verify']) },
    to: { pathNot: '^src/|^node_modules/(canonicalize|eventsource-parser)/' },
  },
  {
    name: 'portable-base',
    from: { path: PORTABLE_BASE },
    to: { pathNot: ['^node_modules/@exodus/bytes/', PORTABLE_BASE], dependencyTypesNot: ['type-only'] },
  },
  {
    name: 'scene-needs-only-three',
    from: { path: folders(['scene']) },
    to: { pathNot: '^src/|(^|/)node_modules/(@types/)?three/' },
  },
  {
    name: 'viewer-knows-no-agent',
    from: { path: '^src/scene/viewer/' },
    to: { path: '^src/', pathNot: '^src/scene/viewer/' },
  },
  {
    name: 'avatar-hears-only-the-bus',
    from: { path: '^src/scene/avatar/' },
    to: { path: '^src/', pathNot: '^src/scene/(avatar/|bus\\.ts$)' },
  },
  {
    name: 'props-know-no-agent',
    from: { path: '^src/scene/(workstation|character)/' },
    to: { path: '^src/', pathNot: '^src/scene/($1/|shapes\\.ts$)' },
  },
  {
    name: 'scene-is-loaded-lazily',
    comment: 'three.js reaches a page only through /scene/elements.js.',
    from: { path: folders(['embed', 'web']), pathNot: '^src/embed/three-d/' },
    to: { path: '^src/(scene|embed/three-d)/', dependencyTypesNot: ['type-only', 'dynamic-import'] },
  },
];

module.exports = {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.test\\.ts$' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
