import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { startMariaDb } from './mariadb.js';
import { ORDERS } from './orders.js';
import { copyTree, phpValue, servePhp } from './php.js';
import { freeAddress, startApp } from './workspace.js';

/** phpMyAdmin on the database `shop`, whose table `orders` holds `ORDERS` and whose table `invoices` is empty. */
export function startPhpMyAdmin() {
  return startApp('phpMyAdmin', async (workspace) => {
    await copyTree(workspace, '/usr/share/phpmyadmin', 'site');
    const { socket, database, login, query } = await startMariaDb(workspace);
    await seed(query);
    configure(workspace, socket);
    const address = await freeAddress();
    await servePhp(workspace, address, '/index.php');
    return {
      ...address,
      login,
      loginUrl: `${address.url}/index.php`,
      ordersUrl: `${address.url}/index.php?route=/sql&db=${database}&table=orders&pos=0`,
      database,
      query,
    };
  });
}

async function seed(query) {
  await query(`CREATE TABLE orders (
    id INT PRIMARY KEY AUTO_INCREMENT, customer VARCHAR(80) NOT NULL, city VARCHAR(80), amount DECIMAL(10,2), note TEXT
  )`);
  await query(`CREATE TABLE invoices (
    id INT PRIMARY KEY AUTO_INCREMENT, supplier VARCHAR(80) NOT NULL, amount DECIMAL(10,2) NOT NULL, quantity INT
  )`);
  await query(`INSERT INTO orders VALUES ${ORDERS.map(() => '(?, ?, ?, ?, ?)')}`, ORDERS.flatMap(Object.values));
}

function configure(workspace, socket) {
  mkdirSync(workspace.path('tmp'));
  const settings = {
    blowfish_secret: randomBytes(16).toString('hex'),
    Servers: { 1: { auth_type: 'cookie', host: 'localhost', socket } },
    TempDir: workspace.path('tmp'),
    VersionCheck: false,
    SendErrorReports: 'never',
    LoginCookieValidity: 86_400,
    LoginCookieValidityDisableWarning: true,
    PmaNoRelation_DisableWarning: true,
  };
  writeFileSync(workspace.path('config.inc.php'), `<?php\n$cfg = ${phpValue(settings)};\n`);
  const paths = workspace.path('site/libraries/vendor_config.php');
  const debian = readFileSync(paths, 'utf8');
  writeFileSync(paths, debian.replace("'/etc/phpmyadmin/config.inc.php'", "ROOT_PATH . '../config.inc.php'"));
}
