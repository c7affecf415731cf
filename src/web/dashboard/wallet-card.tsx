import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Bodies } from '../../protocol/api/index.ts';
import type { OwnWallet, Withdrawal } from '../../protocol/money.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import { createIdempotencyKey } from '../../sdk/connection.ts';
import { ApiError, formatAmount } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { formatTime, parseAmount } from '../format.ts';
import { useInterval, useLoaded } from '../loading.ts';
import { Button } from '../ui/buttons.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Form, Input, type ReadField, Select } from '../ui/forms.tsx';
import { Card, Item } from '../ui/layout.tsx';
import { Await, Empty, List, Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';

const DEPOSITS_MS = 10_000;
const STATES = { pending: ['On its way', 'warn'], settled: ['Sent', 'good'], failed: ['Failed', 'bad'] };

interface Props {
  wallet: OwnWallet;
  /** With no agent, the wallet is the account's own. */
  agentId: string | undefined;
  onChange(): void;
}

const listHoldings = ({ balances, unavailable }: OwnWallet) => [...balances, ...unavailable];

function Network({ wallet, network, onChange }: Omit<Props, 'agentId'> & { network: string }): VNode {
  const { server, account } = useVisitor();
  const balances = wallet.balances.filter((balance) => balance.network === network);
  const holdings = listHoldings(wallet).filter((held) => held.network === network);
  const outage = wallet.unavailable.find((held) => held.network === network);
  const address = holdings[0]?.address ?? '';
  const name = nameNetwork(network);
  const requestTestMoney = () => call('POST /api/faucet', { json: { address } }).then(onChange);
  return (
    <section class="well stack" aria-label={name}>
      <div class="row spread">
        <h3>{server.faucet ? `${name}, on this machine` : name}</h3>
        {server.faucet && account?.approved && <Button label="Get test money" onPress={requestTestMoney} />}
      </div>
      {outage && <Notice tone="warn">The balance cannot be read now. {outage.message}</Notice>}
      <ul class="grow">
        {balances.map((balance, index) => (
          <li key={balance.asset} class={index === 0 ? 'figure' : 'muted'}>
            {formatAmount(balance.amount, balance, wallet.testMoney)}
          </li>
        ))}
      </ul>
      <p class="hint">
        To deposit, send {holdings.map(({ symbol }) => symbol).join(' or ')} here.{' '}
        {wallet.testMoney && 'Never send real money.'}
      </p>
      <Copyable label={`Deposit address on ${name}`} text={address} />
    </section>
  );
}

function Credit({ wallet: { credits, testMoney } }: Pick<Props, 'wallet'>): VNode | null {
  if (credits.length === 0) return null;
  return (
    <section class="well stack" aria-label="Credit">
      <h3>Credit</h3>
      <p class="hint">
        You paid for minutes that you did not get. Your next minutes with the same payee use this first.
      </p>
      <ul class="rows">
        {credits.map((credit) => (
          <Item
            key={Object.values(credit).join()}
            name={formatAmount(credit.amount, credit, testMoney)}
            details={[nameNetwork(credit.network), `with ${credit.payTo}`]}
          />
        ))}
      </ul>
    </section>
  );
}

function Withdrawals({ wallet, agentId: id, onChange }: Props): VNode {
  const load = () =>
    id ? call('GET /api/agents/:id/wallet/withdrawals', { id }) : call('GET /api/wallet/withdrawals');
  const past = useLoaded(async () => (await load()).withdrawals.slice(0, 10), wallet);
  const unanswered = useRef<{ body: string; key: string } | undefined>(undefined);

  async function withdraw(read: ReadField, form: HTMLFormElement): Promise<void> {
    const json = {
      to: read('to') ?? '',
      asset: read('asset') as Bodies['POST /api/wallet/withdrawals']['asset'],
      amount: String(parseAmount(read('amount') ?? '')),
    };
    const family = json.to.trim().startsWith('0x') ? 'eip155' : 'solana';
    const from = wallet.balances.find(({ network, symbol }) => network.startsWith(family) && symbol === json.asset);
    if (from && BigInt(json.amount) < BigInt(from.minWithdrawal)) {
      throw new Error(
        `The least that can be withdrawn is ${formatAmount(from.minWithdrawal, from, wallet.testMoney)}.`,
      );
    }
    const body = JSON.stringify(json);
    // A withdrawal whose answer was lost may itself have emptied the wallet.
    if (from && BigInt(json.amount) > BigInt(from.amount) && unanswered.current?.body !== body) {
      const held = formatAmount(from.amount, from, wallet.testMoney);
      throw new Error(`The wallet holds only ${held} on ${nameNetwork(from.network)}.`);
    }
    // Pressing again after a lost answer must not send the money again.
    if (unanswered.current?.body !== body) unanswered.current = { body, key: createIdempotencyKey() };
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
    const currency = listHoldings(wallet).find((held) => held.asset === asset);
    const sum = currency ? formatAmount(amount, currency, wallet.testMoney) : amount;
    return (
      <Item key={key} name={sum} details={[payTo, formatTime(createdAt)]}>
        <span class={`badge ${STATES[state][1]}`}>{STATES[state][0]}</span>
      </Item>
    );
  }

  const symbols = [...new Set(listHoldings(wallet).map(({ symbol }) => symbol))];
  const networks = [...new Set(listHoldings(wallet).map(({ network }) => nameNetwork(network)))].sort();
  const least = wallet.balances
    .filter(({ minWithdrawal }) => minWithdrawal !== '1')
    .map((held) => `${formatAmount(held.minWithdrawal, held)} on ${nameNetwork(held.network)}`);
  return (
    <>
      <details>
        <summary>Withdraw</summary>
        <Form
          submit="Send"
          done="The withdrawal is made. The list below shows when it has arrived."
          onSubmit={withdraw}
        >
          <Input
            label="To this address"
            hint={`An address on ${networks.join(' or ')}. A transfer cannot be undone.`}
            name="to"
            required
            spellcheck={false}
          />
          <div class="halves">
            <Input
              label="Amount"
              hint={least.length > 0 ? `At least ${least.join(', ')}.` : undefined}
              name="amount"
              required
              inputMode="decimal"
            />
            <Select label="Asset" name="asset" options={symbols.map((symbol) => [symbol, symbol])} />
          </div>
        </Form>
      </details>
      <List loaded={past} row={row} label="Withdrawals" />
    </>
  );
}

export function WalletCard({ title, agentId }: { title: string; agentId?: string }): VNode {
  const visitor = useVisitor();
  const loaded = useLoaded(() =>
    agentId ? call('GET /api/agents/:id/wallet', { id: agentId }) : call('GET /api/wallet'),
  );
  function onChange(): void {
    loaded.reload();
    visitor.wallet.reload();
  }
  useInterval(() => document.hidden || onChange(), DEPOSITS_MS);
  const networks = [...new Set(loaded.value && listHoldings(loaded.value).map(({ network }) => network))].sort();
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
                  <Network key={network} wallet={wallet} network={network} onChange={onChange} />
                ))}
              </div>
              <Credit wallet={wallet} />
              <Withdrawals wallet={wallet} agentId={agentId} onChange={onChange} />
            </>
          )
        }
      </Await>
    </Card>
  );
}
