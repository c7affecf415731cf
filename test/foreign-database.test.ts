import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { scratchFolder } from './support/scratch.ts';
import { CLI, newDataDir, noBrowser, runCli } from './support/server.ts';

const QUIET = ['--price', '0', '--desktop', 'off', '--warm', '0'];

async function rowsAt(url, statement) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows;
}

async function tablesAt(url) {
  const query = "select tablename from pg_tables where schemaname !~ '^(pg_|information_schema)' order by 1";
  return (await rowsAt(url, query)).map(({ tablename }) => tablename);
}

async function databaseWith(statements) {
  const url = await newPostgresUrl();
  await rowsAt(url, statements);
  return url;
}

/** A project's folder, with its `.env` and a playbook. */
function projectWith(lines) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, '.env'), lines.join('\n'));
  writeFileSync(join(cwd, 'wait.yaml'), 'steps: [{type: wait, ms: 1}]');
  return cwd;
}

describe.skipIf(noPostgres || noBrowser)("a project's own database", () => {
  test('is left alone by mcp, which reads no .env and passes on no bare URL', async () => {
    const url = await newPostgresUrl();
    const cwd = projectWith([`DATABASE_URL=${url}`, `AGENT_COMPUTER_DATABASE_URL=${url}`, 'AGENT_COMPUTER_WARM=junk']);
    const dataDir = await newDataDir();
    const args = [CLI, 'mcp', '--data-dir', dataDir, '--desktop', 'off', '--exit-when-idle', '1'];
    const env = { HOME: cwd, DATABASE_URL: url, REDIS_URL: 'not ours' };
    const host = new Client({ name: 'test', version: '1' });
    await host.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: 'ignore' }));
    const listed = await host.callTool({ name: 'room_list', arguments: {} }).finally(() => host.close());
    expect(listed.isError, listed.content[0].text).toBeFalsy();
    expect(await tablesAt(url)).toEqual([]);
    await expect.poll(() => existsSync(join(dataDir, 'running.json'))).toBe(false);
  });

  test('is left alone by run, unless the prefixed variable names it', async () => {
    const url = await newPostgresUrl();
    const cwd = projectWith([`DATABASE_URL=${url}`, 'REDIS_URL=not ours']);
    const run = (dataDir, env) =>
      runCli(['run', '--playbook', 'wait.yaml', '--data-dir', dataDir, ...QUIET], { cwd, env });
    expect(await run(await newDataDir())).toMatchObject({ code: 0 });
    expect(await tablesAt(url)).toEqual([]);

    const dataDir = scratchFolder();
    expect(await run(dataDir, { AGENT_COMPUTER_DATABASE_URL: url })).toMatchObject({ code: 0 });
    expect(await rowsAt(url, 'select status from sessions')).toEqual([{ status: 'completed' }]);
    expect(await run(dataDir)).toMatchObject({ code: 1, stderr: expect.stringContaining('a server on Postgres') });
  });

  test('gets no table from any command', async () => {
    const env = { DATABASE_URL: await databaseWith('create table customers (id int)') };
    for (const args of [
      ['serve', '--port', '0', ...QUIET],
      ['db', 'migrate'],
      ['db', 'down', '--yes'],
    ]) {
      expect(await runCli(args, { env })).toMatchObject({ code: 1, stderr: expect.stringContaining('"customers"') });
    }
    for (const args of [
      ['db', 'status'],
      ['db', 'backup', 'out'],
      ['ledger', 'check'],
    ])
      await runCli(args, { env });
    expect(await tablesAt(env.DATABASE_URL)).toEqual(['customers']);
  });

  test('is known as foreign in another schema, or by the same migrator, but may lend us an empty schema', async () => {
    const sameMigrator = "create table kysely_migration (name text); insert into kysely_migration values ('0001-shop')";
    for (const statements of ['create schema shop; create table shop.customers (id int)', sameMigrator]) {
      const env = { DATABASE_URL: await databaseWith(statements) };
      expect((await runCli(['db', 'migrate'], { env })).stderr).toContain('left untouched');
      expect(await tablesAt(env.DATABASE_URL)).toHaveLength(1);
    }
    const url = await databaseWith('create table customers (id int); create schema agents');
    const env = { DATABASE_URL: `${url}?options=-csearch_path%3Dagents` };
    expect(await runCli(['db', 'migrate'], { env })).toMatchObject({ code: 0 });
    expect(await rowsAt(url, 'select id from agents.sessions')).toEqual([]);
  });
});

test('.env gives only the names that we know, and AGENT_COMPUTER_ENV_FILE names another file or none', async () => {
  const cwd = projectWith(['NODE_OPTIONS=--inspect', 'LD_PRELOAD=x.so', 'openai_api_key=k', 'AGENT_COMPUTER_WARM=2']);
  writeFileSync(join(cwd, 'other.env'), 'AGENT_COMPUTER_WARM=3');
  writeFileSync(join(cwd, 'show.mjs'), "process.on('exit', () => console.log(JSON.stringify(process.env)));");
  async function gained(more) {
    const env = { NODE_OPTIONS: '--import ./show.mjs', ...more };
    const { stdout } = await runCli(['keys', 'show'], { cwd, env });
    const isGiven = (name) => name in env || ['PATH', 'HOME'].includes(name) || name.startsWith('__');
    return Object.fromEntries(Object.entries(JSON.parse(stdout)).filter(([name]) => !isGiven(name)));
  }
  expect(await gained()).toEqual({ OPENAI_API_KEY: 'k', AGENT_COMPUTER_WARM: '2' });
  expect(await gained({ AGENT_COMPUTER_ENV_FILE: 'other.env' })).toEqual({ AGENT_COMPUTER_WARM: '3' });
  expect(await gained({ AGENT_COMPUTER_ENV_FILE: 'off' })).toEqual({});
});
