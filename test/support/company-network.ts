import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { request as send } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { findDaemon, startDaemon } from './daemons.ts';
import { freePort, listen } from './loopback.ts';
import { scratchFolder } from './scratch.ts';

const NOBODY = 65_534;

/**
 * A real Tinyproxy that wants a password. Behind it is the only place where the names in `ports` exist: each leads to
 * that loopback port. `reached` lists the names that were asked for.
 */
export async function startOutgoingProxy(ports) {
  const reached = [];
  const portOf = (host) => ports[reached[reached.push(host.replace(/:\d+$/, '')) - 1]];
  const web = await listen((request, response) => {
    const { host, pathname, search } = new URL(request.url);
    const [port, { method, headers }] = [portOf(host), request];
    if (!port) return response.writeHead(502).end();
    const options = { host: '127.0.0.1', port, method, headers, path: pathname + search };
    request.pipe(send(options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))));
  });
  web.server.on('connect', ({ url }, client) => {
    const port = portOf(url);
    if (!port) return client.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(port, '127.0.0.1'), client, () => {});
  });
  web.server.unref();
  const [port, file] = [await freePort(), join(scratchFolder(), 'tinyproxy.conf')];
  const lines = [
    `Port ${port}`,
    'Listen 127.0.0.1',
    'ConnectPort 443',
    'BasicAuth staff letmein',
    `Upstream http ${web.endpoint}`,
  ];
  writeFileSync(file, `${lines.join('\n')}\n`);
  await startDaemon(findDaemon('tinyproxy'), ['-d', '-c', file], port);
  return { url: `http://staff:letmein@127.0.0.1:${port}`, reached };
}

/** PgBouncer in transaction mode, which hands its connections to Postgres out in turn. With `tls`, it takes only TLS. */
export async function startPgBouncer(postgresUrl, tls?) {
  const [url, folder, port] = [new URL(postgresUrl), scratchFolder(), await freePort()];
  chmodSync(folder, 0o755);
  for (const [name, content] of Object.entries(tls ?? {})) writeFileSync(join(folder, name), content);
  const lines = [
    '[databases]',
    `${url.pathname.slice(1)} = host=127.0.0.1 port=${url.port} user=postgres`,
    '[pgbouncer]',
    `listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = any`,
    'pool_mode = transaction\ndefault_pool_size = 5\nserver_round_robin = 1',
    ...(tls ? ['client_tls_sslmode = require\nclient_tls_key_file = key\nclient_tls_cert_file = cert'] : []),
  ];
  writeFileSync(join(folder, 'pgbouncer.ini'), `${lines.join('\n')}\n`);
  // PgBouncer refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  await startDaemon(findDaemon('pgbouncer'), ['pgbouncer.ini'], port, { ...user, cwd: folder });
  url.port = String(port);
  return url.href;
}

/** nginx with our sample, in which only addresses and paths are changed. Its own patience is cut from 60 s to 1 s. */
export async function startNginx(port, serverUrl, { cert, key }) {
  const folder = scratchFolder();
  const sample = readFileSync('deploy/nginx.conf', 'utf8')
    .replace('127.0.0.1:4020', new URL(serverUrl).host)
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replaceAll(/\/etc\/letsencrypt\/live\/[^/]+|\/var\/log\/nginx/g, folder);
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
    .map((name) => `${name}_temp_path ${name};`)
    .join(' ');
  const main = `daemon off; pid nginx.pid; error_log stderr; events {} http { ${paths} proxy_read_timeout 1s; ${sample} }`;
  for (const [name, content] of Object.entries({ 'fullchain.pem': cert, 'privkey.pem': key, 'nginx.conf': main })) {
    writeFileSync(join(folder, name), content);
  }
  const { output } = await startDaemon(findDaemon('nginx'), ['-p', folder, '-c', 'nginx.conf'], port);
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  return { log: () => read('agent-computer.log') + read('agent-computer-error.log') + output() };
}
