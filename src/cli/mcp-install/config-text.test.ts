import fc from 'fast-check';
import { parse, stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { withEntry } from './config-text.ts';
import { HOSTS } from './hosts.ts';

const entry = { command: '/opt/my node/node', args: ['C:\\a "b".js', 'mcp'] };

test('a JSON file keeps its comments, its other servers and the fields that the user gave ours', () => {
  const before = `{\n\t// Mine\n\t"servers": {\n\t\t"other": { "command": "x" },\n\t\t"agent-computer": { "url": "http://a", "env": { "A": "1" } },\n\t},\n}`;
  const after = withEntry(before, HOSTS.vscode, entry);
  expect(after).toContain('\t// Mine\n\t"servers": {\n\t\t"other": { "command": "x" },');
  expect(after).toContain('"A": "1"');
  expect(after).not.toContain('http://a');
  expect(withEntry(after, HOSTS.vscode, entry)).toBe(after);
});

test('a TOML file does the same', () => {
  const before = `model = "a" # Mine
[mcp_servers."agent-computer"]
command = "old"
args = [
  "old",
]
tool_timeout_sec = 90
[mcp_servers.agent-computer.env]
A = "1"
# About the other
[mcp_servers.agent-computer-2]
command = "x"
`;
  const after = withEntry(before, HOSTS.codex, entry);
  expect(after).toContain('model = "a" # Mine\n# About the other\n[mcp_servers.agent-computer-2]');
  expect(parse(after).mcp_servers['agent-computer']).toEqual({ ...entry, tool_timeout_sec: 90, env: { A: '1' } });
  expect(withEntry(after, HOSTS.codex, entry)).toBe(after);
});

test.each([
  ['cursor', '{\n"a": }', 'line 2 is not JSON'],
  ['cursor', '[]', 'does not hold a JSON object'],
  ['cursor', '{"mcpServers": []}', 'is not a table of servers'],
  ['codex', 'a = ', 'Invalid TOML'],
  ['codex', 'mcp_servers = { other = { command = "x" } }', 'cannot be edited safely'],
])('a file of %s that holds %j is refused', (host, text, problem) => {
  expect(() => withEntry(text, HOSTS[host], entry)).toThrow(problem);
});

test('whatever else a file holds is kept', () => {
  const table = fc.dictionary(fc.stringMatching(/^[a-z. -]{1,8}$/), fc.oneof(fc.string(), fc.array(fc.string())));
  const check = fc.property(table, table, (top, other) => {
    for (const [host, write, read] of [
      [HOSTS.codex, stringify, parse],
      [HOSTS.cursor, JSON.stringify, JSON.parse],
    ]) {
      const after = read(withEntry(write({ ...top, [host.section]: { other } }), host, entry));
      expect(after).toEqual({ ...top, [host.section]: { other, 'agent-computer': entry } });
    }
  });
  fc.assert(check, { seed: 1, numRuns: 100 });
});
