import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { ordersCsv } from './orders.js';
import { copyTree, phpValue, servePhp } from './php.js';
import { freeAddress, startApp } from './workspace.js';

const LOGIN = { user: 'writer', password: 'moss-compass-5916' };

const PAGES = {
  start: `====== Harbour wiki ======

The office keeps its [[ledger]] and its [[handbook]] here. All orders are in {{:orders.csv|orders.csv}}.
`,
  ledger: `====== Ledger ======

^ Date ^ Debit ^ Credit ^ Note ^
| 2024-03-01 | 120 | | Rope |
| 2024-03-02 | | 310 | Refund |
| 2024-03-03 | 45 | 45 | %%left | right%% |
| 2024-03-04 | Closed all day || first line\\\\ second line |
`,
  handbook: `====== Handbook ======

===== Opening up =====

  - Unlock the gate
  - Read the tide gauge
    - Write the height in the log
  - Raise the flag

===== Fees =====

<code python>
def fee(metres):
    if metres > 12:
        return 40
    return 25
</code>
`,
};

/** DokuWiki with three pages and `orders.csv`. Anyone may read, and the one user may edit and upload. */
export function startDokuWiki() {
  return startApp('DokuWiki', async (workspace) => {
    await copyTree(workspace, '/usr/share/dokuwiki', 'site');
    await copyTree(workspace, '/var/lib/dokuwiki/data', 'data');
    await copyTree(workspace, '/etc/dokuwiki', 'conf');
    configure(workspace);
    for (const [id, text] of Object.entries(PAGES)) writeFileSync(workspace.path('data/pages', `${id}.txt`), text);
    writeFileSync(workspace.path('data/media/orders.csv'), ordersCsv());
    const address = await freeAddress();
    await servePhp(workspace, address, '/doku.php');
    return {
      ...address,
      login: LOGIN,
      loginUrl: `${address.url}/doku.php?id=start&do=login`,
      /** Reads from the wiki's data folder, as in `pages/start.txt` or `media/orders.csv`. */
      readFile: (path, encoding = 'utf8') => readFileSync(workspace.path('data', path), encoding),
    };
  });
}

function configure(workspace) {
  const settings = {
    title: 'Harbour wiki',
    savedir: workspace.path('data'),
    useacl: 1,
    superuser: '@admin',
    updatecheck: 0,
    dnslookups: 0,
    license: '',
  };
  const hash = createHash('sha1').update(LOGIN.password).digest('hex');
  const files = {
    // Debian's own version of this file points at /etc.
    'site/inc/preload.php': `<?php\ndefine('DOKU_CONF', ${phpValue(workspace.path('conf/'))});\n`,
    'conf/local.php': `<?php\n$conf = array_merge($conf ?? [], ${phpValue(settings)});\n`,
    'conf/users.auth.php': `${LOGIN.user}:${hash}:Wiki Writer:writer@example.test:admin,user\n`,
    'conf/acl.auth.php': '*\t@ALL\t1\n*\t@user\t16\n',
    'conf/mime.local.conf': 'csv !text/csv\ntxt !text/plain\n',
  };
  for (const [path, text] of Object.entries(files)) writeFileSync(workspace.path(path), text);
}
