import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, serve } from './support/server.ts';

const OWNER_KEY = 'an-owner-key-that-the-operator-chose';

describe.skipIf(noBrowser)('running one process', () => {
  const store = join(scratchFolder(), 'store');
  let server;

  beforeAll(async () => {
    const flags = ['--price', '0', '--store', store, '--drain-seconds', '80', '--requests-per-minute', '2'];
    server = await serve([...flags, '--log-level', 'debug'], { env: { AGENT_COMPUTER_OWNER_KEY: OWNER_KEY } });
  });

  test('the owner has the key from the environment, and probes have no rate limit', async () => {
    expect(server.apiKey).toBe(OWNER_KEY);
    for (const path of ['/healthz', '/readyz', '/healthz', '/readyz']) {
      expect((await server.as().get(path)).status).toBe(200);
    }
  });

  test('a session shows in the metrics and the log, and its files go to the store', async () => {
    const session = await server.hire({ record: false });
    const { sha256 } = (await session.put('/files/note.txt', 'hello')).body;
    await server.as().get(`${session.path}?token=${session.watchToken}`);
    await session.stop();
    expect(existsSync(join(store, 'files', session.id, sha256))).toBe(true);

    const { headers, body } = await server.api.get('/metrics');
    expect(headers.get('content-type')).toContain('text/plain');
    expect(String(body).split('\n')).toEqual(
      expect.arrayContaining([
        'agent_computer_sessions_live 0',
        'agent_computer_minutes_billed_total 1',
        'agent_computer_sessions_ended_total{reason="stopped"} 1',
        'agent_computer_session_outcomes_total{outcome="none"} 1',
        'agent_computer_request_duration_seconds_count{method="POST",route="/api/sessions/:id/stop",status="200"} 1',
        expect.stringMatching(/^process_resident_memory_bytes \d+/),
      ]),
    );
    expect(String(body)).not.toContain(session.id);

    const lines = () =>
      server
        .logs()
        .split('\n')
        .filter((line) => line.includes(session.id));
    await expect
      .poll(() => lines().map((line) => JSON.parse(line)))
      .toEqual(
        expect.arrayContaining([
          expect.objectContaining({ msg: 'session live', sessionId: session.id }),
          expect.objectContaining({ msg: 'request', sessionId: session.id, route: '/api/sessions/:id', status: 200 }),
          expect.objectContaining({
            msg: 'session ended',
            sessionId: session.id,
            endReason: 'stopped',
            outcome: 'none',
          }),
        ]),
      );
    expect(server.logs()).not.toContain(session.watchToken);
  });

  test('with --drain-seconds, SIGTERM refuses hires and waits for the open session', async () => {
    const session = await server.hire({ record: false });
    const exit = server.stop('SIGTERM');
    await expect.poll(async () => (await server.as().get('/readyz')).status).toBe(503);
    expect((await server.api.post('/api/sessions', {})).body.error).toBe('shutting_down');
    expect((await session.act({ type: 'wait', ms: 600 })).status).toBe(200);
    expect((await session.stop()).receipt.endReason).toBe('stopped');
    expect(await exit).toBe(0);
  });
});
