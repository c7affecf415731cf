const core = [
  'protocol',
  'guard',
  'verify',
  'store',
  'runtime',
  'brain',
  'media',
  'commerce',
  'provenance',
  'identity',
];

/** What each folder under src/ may import. A name in `types` may be imported with `import type` only. */
const layers = {
  protocol: {},
  guard: { code: ['protocol'] },
  verify: { types: ['protocol'] },
  store: { code: ['protocol'] },
  runtime: { code: ['protocol', 'guard'] },
  brain: { code: ['protocol', 'guard'] },
  media: { code: ['protocol'] },
  commerce: { code: ['protocol', 'guard', 'store'] },
  provenance: { code: ['protocol', 'guard', 'verify', 'store'] },
  identity: { code: ['protocol', 'guard', 'store'] },
  sessions: { code: core },
  sdk: { code: ['verify'], types: ['protocol'] },
  mcp: { code: ['protocol', 'sdk'] },
  server: { code: [...core, 'sessions', 'sdk', 'mcp'] },
  cli: { code: ['protocol', 'guard', 'verify', 'sdk', 'mcp', 'server'] },
  scene: { types: ['protocol'] },
  embed: { code: ['sdk', 'scene'], types: ['protocol'] },
  web: { code: ['sdk', 'verify', 'embed'], types: ['protocol'] },
};

const folders = (names) => `^src/(${names.join('|')})/`;

function rulesFor([name, { code = [], types = [] }]) {
  const from = { path: folders([name]) };
  const rules = [{ name: `${name}-imports`, from, to: { path: '^src/', pathNot: folders([name, ...code, ...types]) } }];
  if (types.length > 0) {
    rules.push({ name: `${name}-types-only`, from, to: { path: folders(types), dependencyTypesNot: ['type-only'] } });
  }
  return rules;
}

const rules = [
  ...Object.entries(layers).flatMap(rulesFor),
  { name: 'known-folders', from: { path: '^src/', pathNot: folders(Object.keys(layers)) }, to: {} },
  { name: 'no-cycles', from: {}, to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } } },
  {
    name: 'no-dev-dependencies',
    from: { path: '^src/', pathNot: '^src/web/' },
    to: { dependencyTypes: ['npm-dev'], dependencyTypesNot: ['type-only'] },
  },
  {
    name: 'portable',
    comment: 'The SDK and the verifier run in browsers; the one small library that they use can be bundled.',
    from: { path: folders(['sdk', 'verify']) },
    to: { pathNot: '^src/|^node_modules/canonicalize/' },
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
