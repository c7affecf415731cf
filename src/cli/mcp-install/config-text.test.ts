import fc from 'fast-check';
import { parse, stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { readEntry, withEntry } from './config-text.ts';
import { HOSTS } from './hosts.ts';

const entry = { command: '/opt/my node/node', args: ['C:\\a "b".js', 'mcp'] };

test('a JSON file keeps its comments, its other servers and the fields that the user gave ours', () => {
  const before = `{\n\t// Mine\n\t"servers": {\n\t\t"other": { "command": "x" },\n\t\t"agent-computer": { "args": ["a", /* Why */ "b"], "env": { "A": "1" } },\n\t},\n}`;
  const after = withEntry(before, HOSTS.vscode, entry);
  expect(after).toContain('\t// Mine\n\t"servers": {\n\t\t"other": { "command": "x" },');
  expect(after).toContain('"A": "1"');
  expect(after).toContain('/* Why */');
  expect(withEntry(after, HOSTS.vscode, entry)).toBe(after);
});

test('a TOML file does the same', () => {
  const before = `model = "a" # Mine
[mcp_servers."agent-computer"]
command = "old" # Which
args = [
  "# old ]", # Why
]
tool_timeout_sec = 90
[mcp_servers.agent-computer.env]
A = "1"
# About the other
[mcp_servers.agent-computer-2]
command = "x"
`;
  const after = withEntry(before, HOSTS.codex, entry);
  expect(after.match(/# [A-Z].*/g)).toEqual(['# Mine', '# Which', '# Why', '# About the other']);
  expect(parse(after).mcp_servers['agent-computer']).toEqual({ ...entry, tool_timeout_sec: 90, env: { A: '1' } });
  expect(withEntry(after, HOSTS.codex, entry)).toBe(after);
});

test.each([
  ['cursor', '{\n"a": }', 'line 2 is not JSON'],
  ['cursor', '[]', 'does not hold a JSON object'],
  ['cursor', '{"mcpServers": []}', 'is not a table of servers'],
  ['cursor', '{"mcpServers": {"agent-computer": {"url": "http://a", "headers": {}}}}', 'over HTTP'],
  ['codex', '[mcp_servers.agent-computer]\nurl = "http://a"', 'over HTTP'],
  ['cursor', '{"mcpServers": {"agent-computer": {"args": [1, 2, 3 /* Why */]}}}', 'would be lost'],
  ['codex', 'a = ', 'Invalid TOML'],
  ['codex', 'mcp_servers = { other = { command = "x" } }', 'cannot be edited safely'],
])('a file of %s that holds %j is refused', (host, text, problem) => {
  expect(() => withEntry(text, HOSTS[host], entry)).toThrow(problem);
});

test.each([
  ['cursor', '{\r\n  "mcpServers": null\r\n}\r\n'],
  ['codex', 'a = 1\r\nb = """\r\n[mcp_servers.agent-computer]\r\n"""'],
  ['codex', '[mcp_servers.agent-computer]\r\nenv = { A = "1" }\r\n'],
  ['codex', '[mcp_servers.agent-computer]\r\n[mcp_servers.agent-computer.env]\r\nA = "1"\r\n'],
])('a file of %s that holds %j keeps its byte order mark and its line endings', (host, text) => {
  const after = withEntry(`\uFEFF${text}`, HOSTS[host], { ...entry, env: { B: '2' } });
  expect(after).toMatch(/^\uFEFF([^\r\n]*\r\n)+$/);
  expect(readEntry(after, HOSTS[host])).toMatchObject({ ...entry, env: { B: '2' } });
});

test('whatever else a file holds is kept', () => {
  const table = fc.dictionary(fc.stringMatching(/^[a-z. -]{1,8}$/), fc.oneof(fc.string(), fc.array(fc.string())));
  const check = fc.property(table, table, (top, other) => {
    for (const [host, write, read] of [
      [HOSTS.codex, stringify, parse],
      [HOSTS.cursor, JSON.stringify, JSON.parse],
    ]) {
      for (const ours of [undefined, { args: Object.values(top).flat(), env: other }]) {
        const servers = { ...(ours && { 'agent-computer': ours }), other };
        const after = read(withEntry(write({ ...top, [host.section]: servers }), host, entry));
        expect(after).toEqual({ ...top, [host.section]: { other, 'agent-computer': { ...ours, ...entry } } });
      }
    }
  });
  fc.assert(check, { seed: 1, numRuns: 100 });
});
