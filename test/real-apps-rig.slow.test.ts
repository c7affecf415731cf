import { existsSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  ORDERS,
  POSTS,
  skipWithoutApps,
  startDokuWiki,
  startJupyterLab,
  startPhpMyAdmin,
  startWordPress,
} from './support/real-apps.ts';

async function started(start) {
  const app = await start();
  onTestFinished(app.close);
  return app;
}

/** Fetches pages and posts forms, keeping cookies as a browser does. */
function visitor() {
  const cookies = new Map();
  return async function visit(url, form?) {
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { cookie: [...cookies.values()].join('; ') },
      ...(form && { method: 'POST', body: new URLSearchParams(form) }),
    });
    for (const line of response.headers.getSetCookie()) cookies.set(line.split('=')[0], line.split(';')[0]);
    const location = response.headers.get('location');
    return location ? visit(new URL(location, url)) : response.text();
  };
}

describe.skipIf(skipWithoutApps('WordPress', 'phpMyAdmin', 'DokuWiki', 'JupyterLab'))('the real apps', () => {
  test('WordPress takes its login, and holds its posts', async () => {
    const { loginUrl, login, query } = await started(startWordPress);
    expect(await visitor()(loginUrl, { log: login.user, pwd: login.password })).toContain('<h1>Dashboard</h1>');
    const posts = await query('SELECT post_title AS title FROM wp_posts WHERE post_date < ? ORDER BY ID', [
      '2025-01-01',
    ]);
    expect(posts).toEqual(POSTS.map(({ title }) => ({ title })));
  });

  test('phpMyAdmin takes its login, and holds the orders exactly', async () => {
    const { loginUrl, ordersUrl, login, query } = await started(startPhpMyAdmin);
    const visit = visitor();
    const [, token] = /name="token" value="(\w+)"/.exec(await visit(loginUrl));
    await visit(loginUrl, { token, pma_username: login.user, pma_password: login.password });
    expect(await visit(ordersUrl)).toContain('170 total');
    expect(await query('SELECT * FROM orders ORDER BY id')).toEqual(ORDERS);
  });

  test('DokuWiki takes its login, and serves its file', async () => {
    const { url, loginUrl, login, readFile } = await started(startDokuWiki);
    const visit = visitor();
    expect(await visit(loginUrl, { u: login.user, p: login.password })).toContain('Wiki Writer');
    expect(await visit(`${url}/lib/exe/fetch.php?media=orders.csv`)).toBe(readFile('media/orders.csv'));
  });

  test('JupyterLab takes its token, and leaves nothing behind', async () => {
    const { url, signedInUrl, folder, close } = await started(startJupyterLab);
    const visit = visitor();
    await visit(signedInUrl);
    expect(await visit(`${url}/api/contents`)).toContain('analysis.ipynb');
    await close();
    await expect(fetch(url)).rejects.toThrow();
    expect(existsSync(folder)).toBe(false);
  });
});
