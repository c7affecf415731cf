import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { COMMANDS } from '../src/cli/commands.ts';
import { createInvocation } from '../src/cli/invocation.ts';
import { createProgram } from '../src/cli/program.ts';
import { planCluster } from '../src/server/config/cluster.ts';
import { planMoney } from '../src/server/config/money.ts';
import { variableName } from '../src/server/config/setting.ts';
import { DRAIN_AMONG_NODES_S, NODE_PORT, parseSettings } from '../src/server/config/settings.ts';
import { databaseLocation } from '../src/server/config/storage.ts';

// No container runs here. The files' commands and variables go through the parsers that a node uses.

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
const pairs = (words) => Object.fromEntries(words.map((word) => word.split(/=(.*)/s, 2)));
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, first]) => first);

const dockerfile = read('Dockerfile').replaceAll('\\\n', '');
const manual = read('docs/deploy.md');
const imageEnv = pairs(matches(dockerfile, /^ENV (.*)$/gm).flatMap((line) => line.split(' ')));
const SECRET = 'ab'.repeat(32);
const SECRETS = ['MASTER_KEY', 'NODE_SECRET', 'OWNER_KEY'].map((name) => `AGENT_COMPUTER_${name}`);

function nodeOf([name, ...args], variables) {
  const env = { ...imageEnv, ...variables };
  const known = [...Object.keys(COMMANDS[name].settings).map(variableName), ...SECRETS];
  expect(Object.keys(env).filter((key) => key.startsWith('AGENT_COMPUTER_') && !known.includes(key))).toEqual([]);
  const command = createProgram().commands.find((each) => each.name() === name);
  expect(command.parseOptions(args)).toEqual({ operands: [], unknown: [] });
  const { givenSettings } = createInvocation(COMMANDS[name], [], command.opts(), env);
  const defaults = { drainSeconds: DRAIN_AMONG_NODES_S, ...(name === 'node' && { port: NODE_PORT }) };
  const settings = parseSettings({ ...defaults, ...givenSettings, env });
  expect(databaseLocation(settings).kind).toBe('postgres');
  expect(settings).toMatchObject({ host: '0.0.0.0', allowUnjailed: false });
  return { ...settings, terms: planCluster(settings, planMoney(settings), name === 'node').terms };
}

describe('the Dockerfile', () => {
  test("runs the package's command, not as root, under an init", () => {
    const { bin } = JSON.parse(read('package.json'));
    expect(dockerfile).toContain(`ln -s /app/${bin['agent-computer']} /usr/local/bin/agent-computer`);
    expect(dockerfile).toMatch(/^USER [1-9]\d*:/m);
    expect(JSON.parse(matches(dockerfile, /^ENTRYPOINT (.*)$/gm)[0])).toEqual(['tini', '--', 'agent-computer']);
  });

  test('can install every package that a desktop needs', () => {
    const [source] = matches(read('src/runtime/desktop/desktop-programs.ts'), /^const PACKAGES = \{(.*?)^\};/gms);
    const needed = matches(source, /^ {2}'?([\w-]+)'?:/gm);
    expect(needed).toContain('xvfb');
    expect(dockerfile.split(/[\s"]+/)).toEqual(expect.arrayContaining(needed));
  });
});

describe('the Compose file', () => {
  const text = read('deploy/compose.yaml');
  const [asked] = matches(manual, /^for name in (.*?); do/gms);
  const envFile = Object.fromEntries(matches(asked, /(\w+)/g).map((name) => [name, SECRET]));
  const fill = (value) =>
    value.replace(/\$\{(\w+):([-?])(.*?)\}/g, (_, name, kind, fallback) => (kind === '-' ? fallback : envFile[name]));
  const { services } = parse(text, (_, value) => (typeof value === 'string' ? fill(value) : value), { merge: true });

  test('has no default for a secret, and the manual makes each one', () => {
    expect(new Set(matches(text, /\$\{(\w+):\?/g))).toEqual(new Set(Object.keys(envFile)));
    expect(text).not.toMatch(/\$\{\w+(KEY|SECRET|PASSWORD):-/);
  });

  test('gives both kinds of node all that they need, on the same terms', () => {
    const nodes = [services.api, services.runtime].map((service) => {
      const node = nodeOf(service.command, { ...envFile, ...service.environment });
      expect(service.healthcheck.test.at(-1)).toContain(`:${node.port}/readyz`);
      expect(Number.parseInt(service.stop_grace_period, 10)).toBeGreaterThan(node.drainSeconds);
      expect(service.volumes).toEqual(expect.arrayContaining([node.dataDir, `store:${node.store}`]));
      return node;
    });
    expect(nodes[0].terms).toEqual(nodes[1].terms);
  });

  test('publishes only the API, and only on loopback', () => {
    expect(Object.values(services).flatMap(({ ports = [] }) => ports)).toEqual(['127.0.0.1:4020:4020']);
  });
});

describe('the Kubernetes manifests', () => {
  const kustomization = parse(read('deploy/kubernetes/kustomization.yaml'));
  const objects = kustomization.resources.flatMap((file) =>
    parseAllDocuments(read(`deploy/kubernetes/${file}`)).map((document) => document.toJS()),
  );
  const specOf = (wanted, name) => objects.find(({ kind, metadata }) => kind === wanted && metadata.name === name).spec;
  const urls = { DATABASE_URL: 'postgres://db/agents', REDIS_URL: 'redis://redis' };
  const secretOf = (name) => {
    const [command] = matches(manual, new RegExp(`create secret generic ${name} (.*?[^\\\\])$`, 'gms'));
    return Object.fromEntries(matches(command, /--from-literal=(\w+)/g).map((key) => [key, urls[key] ?? SECRET]));
  };
  const configOf = (wanted) => pairs(kustomization.configMapGenerator.find(({ name }) => name === wanted).literals);

  test.each(['api', 'runtime'])("start the %s nodes with the manual's Secrets, and give them time to drain", (name) => {
    const { metadata, spec: pod } = specOf('Deployment', name).template;
    const [container] = pod.containers;
    const sources = container.envFrom.map(({ secretRef, configMapRef }) =>
      secretRef ? secretOf(secretRef.name) : configOf(configMapRef.name),
    );
    const node = nodeOf(container.args, Object.assign({}, ...sources));
    expect(container.ports).toEqual([{ name: 'http', containerPort: node.port }]);
    expect(container.volumeMounts.map(({ mountPath }) => mountPath)).toContain(node.dataDir);
    const preStopS = container.lifecycle?.preStop.sleep.seconds ?? 0;
    expect(pod.terminationGracePeriodSeconds).toBeGreaterThan(preStopS + node.drainSeconds);
    expect(specOf('Service', name).selector).toEqual(metadata.labels);
    expect(specOf('PodDisruptionBudget', name).selector.matchLabels).toEqual(metadata.labels);
  });

  test('let only other nodes reach a runtime node', () => {
    const { podSelector, ingress } = specOf('NetworkPolicy', 'runtime');
    const { metadata, spec } = specOf('Deployment', 'runtime').template;
    expect(podSelector.matchLabels).toEqual(metadata.labels);
    const ours = { podSelector: { matchLabels: { 'app.kubernetes.io/name': 'agent-computer' } } };
    const port = spec.containers[0].ports[0].containerPort;
    expect(ingress).toEqual([{ from: [ours], ports: [{ protocol: 'TCP', port }] }]);
  });
});
