import type { PostgresPool } from 'kysely';
import pg from 'pg';
import { AgentComputerError, messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';

const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT/;

/** `variable` is the one that held the URL, which an error names. */
export async function openPostgresPool(url: string, variable: string): Promise<PostgresPool> {
  const connectionString = withExplicitSslMode(url);
  const pool = new pg.Pool({ connectionString, max: 10, connectionTimeoutMillis: 10_000, keepAlive: true });
  // A broken connection is replaced on its next use. Without these listeners its error would end the process.
  pool.on('error', ignoreError('talking to Postgres'));
  pool.on('connect', (client) => client.on('error', ignoreError('talking to Postgres')));
  try {
    await pool.query('select 1');
  } catch (cause) {
    await pool.end();
    const message = `Cannot reach Postgres (${messageOf(cause) || 'connection refused'}): ${adviseOn(cause, variable)}`;
    throw new AgentComputerError('invalid_setting', message, { cause });
  }
  const unavailable = (cause: unknown): never => {
    const message = "The server's database does not answer. Try again shortly.";
    throw new AgentComputerError('storage_unavailable', message, { retryAfterS: 5, cause });
  };
  return { connect: () => pool.connect().catch(unavailable), end: () => pool.end() };
}

/** `pg` verifies the certificate in all these modes, and warns at length that its next version will not. */
function withExplicitSslMode(url: string): string {
  if (/[?&]uselibpqcompat=true/.test(url)) return url;
  return url.replace(/([?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/, '$1verify-full');
}

function adviseOn(error: unknown, variable: string): string {
  const { code = '', syscall } = error as NodeJS.ErrnoException;
  const unchecked = 'sslmode=require&uselibpqcompat=true encrypts without checking who answers.';
  if (UNKNOWN_AUTHORITY.test(code)) {
    return (
      "its certificate comes from its provider's own authority. Download that authority's certificate from the " +
      `provider, and end ${variable} with ?sslmode=verify-full&sslrootcert=/path/to/ca.pem. Or ${unchecked}`
    );
  }
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return `put the name on its certificate in ${variable}, or check only the authority with sslmode=verify-ca&uselibpqcompat=true.`;
  }
  if (syscall === 'open') return `${variable} must name a file there. For a public authority, leave sslrootcert out.`;
  if (/no encryption|SSL off|(SSL|TLS).* required|insecure/i.test(messageOf(error))) {
    return `it may take only TLS, so add sslmode=verify-full to ${variable}.`;
  }
  if (/unsupported startup parameter/.test(messageOf(error))) {
    return `a pooler refuses that part of ${variable}. Set it on the role instead, as in ALTER ROLE name SET search_path = agents.`;
  }
  return `check ${variable}. One process can do without it.`;
}
