// Fills a server through its public API with every kind of thing that it stores, and reads them back.
// Plain JavaScript with no test runner, because scripts/make-fixture.js runs it too.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { generateKeyPairSigner } from '@solana/kit';
import { ExactEvmScheme } from '@x402/evm/exact/client';
import { wrapFetchWithPayment, x402Client } from '@x402/fetch';
import { ExactSvmScheme } from '@x402/svm/exact/client';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';

/** Links and receipts name an address that is not this machine's, and nothing is swept for ten years. */
export const KEEPING = {
  publicUrl: 'http://agents.test',
  allowUnjailed: true,
  retentionHours: 87_600,
  desktop: 'off',
  warm: 0,
};

export const KEEPING_FLAGS = Object.entries(KEEPING).flatMap(([key, value]) => {
  const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return value === true ? [flag] : [flag, String(value)];
});

const AWKWARD = 'Grüße, 世界 🙂 "quoted" back\\slash\ttab\nline\u2028separator';
const JOB_MS = 80_000;

/** The JSON of an answer, or else its SHA-256. Throws on an error. */
async function call(url, key, method, path, body, { send = fetch, headers } = {}) {
  const response = await send(url + path, {
    method,
    headers: { ...(key && { authorization: `Bearer ${key}` }), 'content-type': 'application/json', ...headers },
    body: typeof body === 'object' ? JSON.stringify(body) : body,
  });
  const bytes = Buffer.from(await response.arrayBuffer());
  if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${bytes}`);
  if (response.headers.get('content-type')?.includes('json')) return JSON.parse(bytes);
  return { sha256: createHash('sha256').update(bytes).digest('hex') };
}

export function ask(url, { key, path }) {
  return call(url, key, 'GET', path);
}

/** Returns `[{what, key, path, answer}]`: what each key is told at each path, now and after any move or upgrade. */
export async function fillServer({ url, apiKey, solana }) {
  const owner = (...request) => call(url, apiKey, ...request);
  const questions = [];
  const note = (what, path, key = apiKey) => questions.push({ what, key, path });

  function noteSession(what, { id }, key) {
    const routes = ['', '/receipt', '/bundle', '/events', '/files'];
    for (const route of routes) note(`${what}: ${route.slice(1) || 'summary'}`, `/api/sessions/${id}${route}`, key);
  }

  const agent = await owner('POST', '/api/agents', { name: 'Scout', description: AWKWARD });
  const cookie = { name: 'visitor', value: 'kept', domain: 'shop.example', path: '/', expires: -1 };
  await owner('PUT', '/api/profiles/shop', { cookies: [{ ...cookie, httpOnly: true, secure: true, sameSite: 'Lax' }] });
  await owner('PUT', '/api/playbooks/Reload', { source: '[{type: reload}]' });
  await owner('PATCH', '/api/memories/default', '---\nname: Tea\ntype: user\n---\nGreen.');
  const skill = '---\nname: brew\ndescription: Makes tea\n---\nBoil water.';
  await owner('POST', '/api/agents/default/skills', { files: { 'SKILL.md': skill } });
  await owner('POST', '/api/agent-actions', { agent_id: 'default', type: 'speak', payload: { text: AWKWARD } });
  await owner('PATCH', '/api/wallet/caps', { perDayUsd: '5' });
  await owner('POST', '/api/accounts', {});
  const reader = await owner('POST', '/api/keys', { name: 'Reader', scopes: ['read'] });
  note('a second key', '/api/sessions', reader.key);

  // From the owner's managed wallet, with minutes left over as credit.
  const { demo } = await owner('GET', '/api/server');
  const job = await owner('POST', '/api/sessions', { ...demo, keepAlive: true, prepayMinutes: 5 });
  const jobPath = `/api/sessions/${job.id}`;
  for (const giveUpAt = Date.now() + JOB_MS; !(await owner('GET', jobPath)).result; await sleep(100)) {
    if (Date.now() > giveUpAt) throw new Error('The demo job did not finish.');
  }
  await owner('PUT', `${jobPath}/files/notes.txt`, AWKWARD);
  await owner('POST', `${jobPath}/reports`, { text: 'A report to keep' });
  const { receipt } = await owner('POST', `${jobPath}/stop`);
  await owner('POST', `${jobPath}/feedback`, { score: 90 });
  noteSession('a job', job);
  for (const { name } of receipt.files) note(`the file ${name}`, `${jobPath}/files/${name}`);
  note('a recording', `${jobPath}/recording`);
  note("a job's playbook", `${jobPath}/playbook`);

  // So that the receipts are under two keys.
  await owner('POST', '/api/signing-keys', {});
  const [evm, svm] = [privateKeyToAccount(generatePrivateKey()), await generateKeyPairSigner()];
  const strangers = [
    ['eip155', evm, new ExactEvmScheme(evm)],
    ['solana', svm, new ExactSvmScheme(svm, { rpcUrl: solana.rpcUrl })],
  ];
  for (const [family, { address }, scheme] of strangers) {
    await owner('POST', '/api/faucet', { address });
    const send = wrapFetchWithPayment(fetch, new x402Client().register(`${family}:*`, scheme));
    const hired = await call(url, undefined, 'POST', '/api/sessions', { record: false }, { send });
    await call(url, hired.token, 'POST', `/api/sessions/${hired.id}/stop`);
    noteSession(`a stranger's session on ${family}`, hired, hired.token);
  }
  await owner('POST', '/api/bans', { kind: 'wallet', subject: evm.address, reason: 'A ban to keep' });
  const withdrawal = { to: privateKeyToAccount(generatePrivateKey()).address, asset: 'USDC', amount: '1' };
  await owner('POST', '/api/wallet/withdrawals', withdrawal, { headers: { 'idempotency-key': 'first' } });

  const room = `/api/rooms/${(await owner('POST', '/api/rooms', { name: 'Office', record: false })).id}`;
  await owner('POST', `${room}/members`, { agentId: agent.id, outside: true });
  await owner('POST', `${room}/messages`, { text: AWKWARD });
  await owner('PUT', `${room}/files/plan.txt`, 'The plan');
  for (const route of ['', '/messages', '/files/plan.txt']) note(`a room${route.replace('/', ': ')}`, room + route);

  const lists = [
    ...['me', 'accounts', 'wallet', 'wallet/caps', 'wallet/withdrawals', 'ledger/check', 'reports', 'bans'],
    ...['profiles', 'profiles/shop', 'playbooks/Reload', 'memories/default', `agents/${agent.id}`],
    ...['agents/default/diary', 'agents/default/skills', 'agents/default/feedback'],
  ];
  for (const name of lists) note(name.replace(agent.id, 'scout'), `/api/${name}`);
  note('jwks', '/.well-known/jwks.json');
  return Promise.all(questions.map(async (question) => ({ ...question, answer: await ask(url, question) })));
}
