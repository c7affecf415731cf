import { mkdirSync } from 'node:fs';
import { fetchOk } from './workspace.js';

/** A PHP expression for any value that JSON can hold. */
export function phpValue(value) {
  return `json_decode(base64_decode('${Buffer.from(JSON.stringify(value)).toString('base64')}'), true)`;
}

/** Debian's trees are full of links, so a copy follows them. */
export const copyTree = (workspace, from, to) => workspace.run('cp', ['-rL', from, to]);

/** Serves the workspace's `site` folder with PHP's own server. */
export async function servePhp(workspace, { endpoint, url }, firstPage) {
  mkdirSync(workspace.path('sessions'));
  const settings = {
    'opcache.enable_cli': 1,
    'session.save_path': workspace.path('sessions'),
    allow_url_fopen: 0,
    sendmail_path: '/bin/true',
    upload_max_filesize: '32M',
    post_max_size: '32M',
  };
  const flags = Object.entries(settings).flatMap(([name, value]) => ['-d', `${name}=${value}`]);
  await workspace.serve('php', [...flags, '-S', endpoint, '-t', 'site'], {
    env: { PHP_CLI_SERVER_WORKERS: '4' },
    isUp: () => fetchOk(url + firstPage),
  });
}
