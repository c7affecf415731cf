import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { startMariaDb } from './mariadb.js';
import { copyTree, phpValue, servePhp } from './php.js';
import { freeAddress, startApp } from './workspace.js';

const INSTALL = fileURLToPath(new URL('wordpress-install.php', import.meta.url));
const LOGIN = { user: 'editor', password: 'fern-lantern-8203' };
const TOPICS = ['Tide tables', 'Ferry times', 'Café reopening', 'Mooring fees', 'Regatta results', 'Storm repairs'];
const MONTHS = ['January', 'February', 'March', 'April'];

/** 24 posts, which is more than the list of posts shows on one page. WordPress adds its own "Hello world!". */
export const POSTS = MONTHS.flatMap((month, monthIndex) =>
  TOPICS.map((topic, index) => ({
    title: `${topic} for ${month}`,
    text: `What the harbour office knows about ${topic.toLowerCase()} in ${month}.`,
    status: index === monthIndex ? 'draft' : 'publish',
    date: `2024-0${monthIndex + 1}-1${index} 09:00:00`,
    category: ['News', 'Notices', 'Events'][index % 3],
  })),
);

/** WordPress with `POSTS` and one administrator. Its tables start with `wp_`, and media go to `uploads`. */
export function startWordPress() {
  return startApp('WordPress', async (workspace) => {
    await copyTree(workspace, '/usr/share/wordpress', 'site');
    const database = await startMariaDb(workspace);
    const address = await freeAddress();
    const uploads = workspace.path('site/wp-content/uploads');
    mkdirSync(uploads, { recursive: true });
    configure(workspace, database, address.url);
    await workspace.run('php', [INSTALL], JSON.stringify({ login: LOGIN, posts: POSTS }));
    await servePhp(workspace, address, '/wp-login.php');
    return { ...address, login: LOGIN, loginUrl: `${address.url}/wp-login.php`, query: database.query, uploads };
  });
}

function configure(workspace, { socket, database, login }, url) {
  const constants = {
    DB_HOST: `localhost:${socket}`,
    DB_NAME: database,
    DB_USER: login.user,
    DB_PASSWORD: login.password,
    DB_CHARSET: 'utf8mb4',
    WP_HOME: url,
    WP_SITEURL: url,
    WP_DEFAULT_THEME: 'twentytwentythree',
    WP_HTTP_BLOCK_EXTERNAL: true,
    DISABLE_WP_CRON: true,
    AUTOMATIC_UPDATER_DISABLED: true,
  };
  writeFileSync(
    workspace.path('site/wp-config.php'),
    `<?php
foreach (${phpValue(constants)} as $constant => $value) define($constant, $value);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
`,
  );
}
