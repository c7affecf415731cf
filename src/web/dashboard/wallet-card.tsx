import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Bodies } from '../../protocol/api/index.ts';
import type { Withdrawal } from '../../protocol/money.ts';
import { ApiError, formatAmount, type WalletView } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { formatTime, networkName, parseAmount } from '../format.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Copyable } from '../ui/copying.tsx';
import { Field, Form, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Await, Empty, Problem } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';

const DEPOSITS_MS = 10_000;
const STATES = { pending: ['On its way', 'warn'], settled: ['Sent', 'good'], failed: ['Failed', 'bad'] };

interface Props {
  wallet: WalletView;
  /** The agent whose wallet this is, or undefined for the account's own. */
  agentId: string | undefined;
  onChange(): void;
}

function Network({ wallet, network, onChange }: Props & { network: string }): VNode {
  const { server, account } = useVisitor();
  const attempt = useAttempt();
  const balances = wallet.balances.filter((balance) => balance.network === network);
  const address = balances[0]?.address ?? '';
  const name = networkName(network);
  const requestTestMoney = (): Promise<void> =>
    attempt.run(() => call('POST /api/faucet', { json: { address } }).then(onChange));
  return (
    <section class="well stack" aria-label={name}>
      <div class="row spread">
        <h3>{server.faucet ? `${name}, on this machine` : name}</h3>
        {server.faucet && account?.approved && (
          <button type="button" onClick={requestTestMoney} aria-busy={attempt.isBusy}>
            Get test money
          </button>
        )}
      </div>
      <ul class="grow">
        {balances.map((balance, index) => (
          <li key={balance.asset} class={index === 0 ? 'figure' : 'muted'}>
            {formatAmount(balance.amount, balance, wallet.testMoney)}
          </li>
        ))}
      </ul>
      <p class="hint">
        To deposit, send {balances.map(({ symbol }) => symbol).join(' or ')} here.{' '}
        {wallet.testMoney && 'Never send real money.'}
      </p>
      <Copyable label={`Deposit address on ${name}`} text={address} />
      <Problem error={attempt.error} />
    </section>
  );
}

function Withdrawals({ wallet, agentId: id, onChange }: Props): VNode {
  const past = useLoaded(
    () => (id ? call('GET /api/agents/:id/wallet/withdrawals', { id }) : call('GET /api/wallet/withdrawals')),
    wallet,
  );
  const unanswered = useRef<{ body: string; key: string } | undefined>(undefined);

  async function withdraw(read: ReadField, form: HTMLFormElement): Promise<void> {
    const json = {
      to: read('to') ?? '',
      asset: read('asset') as Bodies['POST /api/wallet/withdrawals']['asset'],
      amount: String(parseAmount(read('amount') ?? '')),
    };
    const body = JSON.stringify(json);
    // Pressing again after a lost answer must not send the money again.
    if (unanswered.current?.body !== body)
      unanswered.current = { body, key: crypto.getRandomValues(new Uint32Array(4)).join('-') };
    try {
      const input = { json, idempotencyKey: unanswered.current.key };
      const { state, reason } = await (id
        ? call('POST /api/agents/:id/wallet/withdrawals', { id, ...input })
        : call('POST /api/wallet/withdrawals', input));
      unanswered.current = undefined;
      if (state === 'failed') throw new Error(`Nothing was sent: ${reason}`);
      form.reset();
    } catch (error) {
      if (error instanceof ApiError && error.status && error.status < 500) unanswered.current = undefined;
      throw error;
    } finally {
      onChange();
    }
  }

  function row({ key, state, amount, asset, payTo, createdAt }: Withdrawal): VNode {
    const currency = wallet.balances.find((balance) => balance.asset === asset);
    return (
      <li key={key} class="row wrap">
        <strong>{currency ? formatAmount(amount, currency, wallet.testMoney) : amount}</strong>
        <code class="muted clip grow">{payTo}</code>
        <time class="muted small">{formatTime(createdAt)}</time>
        <span class={`badge ${STATES[state][1]}`}>{STATES[state][0]}</span>
      </li>
    );
  }

  const withdrawals = past.value?.withdrawals ?? [];
  return (
    <>
      <details>
        <summary>Withdraw</summary>
        <Form submit="Send" done="It is listed below." onSubmit={withdraw}>
          <Field
            label="To this address"
            hint="A Base or Solana address, which also picks the network. A transfer cannot be undone."
          >
            <input name="to" required autocomplete="off" spellcheck={false} />
          </Field>
          <div class="halves">
            <Field label="Amount">
              <input name="amount" required inputMode="decimal" autocomplete="off" />
            </Field>
            <Field label="Asset">
              <select name="asset">
                {[...new Set(wallet.balances.map(({ symbol }) => symbol))].map((symbol) => (
                  <option key={symbol}>{symbol}</option>
                ))}
              </select>
            </Field>
          </div>
        </Form>
      </details>
      <Problem error={past.error} />
      {withdrawals.length > 0 && (
        <ul class="rows" aria-label="Withdrawals">
          {withdrawals.slice(0, 10).map(row)}
        </ul>
      )}
    </>
  );
}

/** An account's managed wallet, or an agent's. */
export function WalletCard({ title, agentId }: { title: string; agentId?: string }): VNode {
  const visitor = useVisitor();
  const loaded = useLoaded(() =>
    agentId ? call('GET /api/agents/:id/wallet', { id: agentId }) : call('GET /api/wallet'),
  );
  function onChange(): void {
    loaded.reload();
    visitor.wallet.reload();
  }
  useEffect(() => {
    const timer = setInterval(() => document.hidden || onChange(), DEPOSITS_MS);
    return () => clearInterval(timer);
  }, []);
  const networks = [...new Set(loaded.value?.balances.map(({ network }) => network))];
  const statement = networks.length > 0 && (
    <a href={`/api${agentId ? `/agents/${agentId}` : ''}/wallet/spend.csv`} class="button" download>
      Export CSV
    </a>
  );
  return (
    <Card title={title} hint="This server holds its keys, and pays each minute from it." aside={statement}>
      <Await loaded={loaded}>
        {(wallet) =>
          networks.length === 0 ? (
            <Empty title="This server takes no money" />
          ) : (
            <>
              <div class="halves">
                {networks.map((network) => (
                  <Network key={network} wallet={wallet} agentId={agentId} network={network} onChange={onChange} />
                ))}
              </div>
              <Withdrawals wallet={wallet} agentId={agentId} onChange={onChange} />
            </>
          )
        }
      </Await>
    </Card>
  );
}
