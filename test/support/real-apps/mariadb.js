import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { fileURLToPath } from 'node:url';
import { findProgram } from './installed.js';

const QUERY = fileURLToPath(new URL('query.php', import.meta.url));
const DATABASE = 'shop';
const LOGIN = { user: 'clerk', password: 'plum-kettle-4471' };

/** A MariaDB with one empty database. It listens only on a socket in the workspace. */
export async function startMariaDb(workspace) {
  const socket = workspace.path('db.sock');
  const common = [
    '--no-defaults',
    `--user=${userInfo().username}`,
    `--datadir=${workspace.path('db')}`,
    // A server that starts deletes the temporary tables in its folder, even those of another.
    `--tmpdir=${workspace.path('.')}`,
    '--innodb-log-file-size=8M',
    '--innodb-flush-log-at-trx-commit=0',
  ];
  await workspace.run(findProgram('mariadb-install-db'), [...common, '--skip-test-db', '--skip-name-resolve']);
  writeFileSync(
    workspace.path('init.sql'),
    `CREATE DATABASE ${DATABASE};
GRANT ALL ON ${DATABASE}.* TO ${LOGIN.user}@localhost IDENTIFIED BY '${LOGIN.password}';\n`,
  );

  /** Returns the rows as objects. Each `?` in the statement takes one of the values. */
  async function query(sql, values = []) {
    const request = { socket, login: LOGIN, database: DATABASE, sql, values };
    return JSON.parse(await workspace.run('php', [QUERY], JSON.stringify(request)));
  }

  const flags = [
    `--socket=${socket}`,
    `--init-file=${workspace.path('init.sql')}`,
    '--skip-networking',
    '--innodb-buffer-pool-size=64M',
    '--character-set-server=utf8mb4',
  ];
  await workspace.serve(findProgram('mariadbd'), [...common, ...flags], { isUp: () => query('SELECT 1') });
  return { socket, database: DATABASE, login: LOGIN, query };
}
