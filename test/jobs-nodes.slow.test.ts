import { describe, expect, onTestFinished, test } from 'vitest';
import { noCluster, startServices } from './support/cluster.ts';
import { createJob, runsOf, runToEnd, startOrderApp } from './support/jobs.ts';

const SOON = { timeout: 120_000, interval: 200 };

describe.skipIf(noCluster)('jobs on several nodes', () => {
  test('each time runs on one node, and another goes on when that one is killed', async () => {
    const app = await startOrderApp();
    onTestFinished(app.close);
    const services = await startServices(['--price', '0', '--desktop', 'off', '--allow-private', app.endpoint]);
    const { api } = await services.startApi();
    const nodes = await Promise.all([services.startRuntime(), services.startRuntime()]);
    const hire = { playbook: app.playbook, record: false };
    const rows = await createJob(api, { name: 'rows', hire, rows: [{ item: 'one' }, { item: 'two' }] });
    expect((await runToEnd(api, rows)).status).toBe('succeeded');

    const release = app.hold();
    const job = await createJob(api, { name: 'tea', cron: '* * * * * *', hire: { ...hire, params: { item: 'tea' } } });
    await expect.poll(() => app.timesSaved('tea'), SOON).toBe(1);
    const { sessionId } = (await runsOf(api, job)).find(({ status }) => status === 'running');
    const nodeId = await services.nodeIdOf({ id: sessionId });
    await nodes.find((node) => node.nodeId === nodeId).stop('SIGKILL');
    release();
    await expect.poll(async () => (await api.get('/api/jobs/tea')).body.recent.succeeded, SOON).toBeGreaterThan(0);
    await api.post('/api/jobs/tea/pause');
    await expect.poll(async () => (await runsOf(api, job)).every(({ endedAt }) => endedAt), SOON).toBe(true);

    const runs = await runsOf(api, job);
    const worked = runs.filter((run) => run.sessionId);
    expect(worked[0]).toMatchObject({ sessionId, status: 'failed' });
    expect(['one', 'two', 'tea'].map(app.timesSaved)).toEqual([1, 1, worked.length]);
    for (const [index, run] of worked.slice(1).entries()) expect(run.startedAt >= worked[index].endedAt).toBe(true);
    // Each entry begins at the second after those that the one before it stands for.
    for (const [index, { dueAt }] of runs.slice(1).entries())
      expect(Date.parse(dueAt) - Date.parse(runs[index].dueAt)).toBe(runs[index].count * 1000);
  });
});
