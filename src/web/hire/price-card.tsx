import type { ComponentChildren, VNode } from 'preact';
import { messageOf } from '../../base/errors.ts';
import type { Offer } from '../../protocol/money.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import { formatAmount } from '../../sdk/index.ts';
import { codeOf } from '../api.ts';
import { counted } from '../format.ts';
import type { Attempt } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { NetworkWarnings } from '../operator/network-warnings.tsx';
import { Select } from '../ui/forms.tsx';
import { Card, Facts } from '../ui/layout.tsx';
import { Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { mostMinutes } from './quote.ts';
import { describeRefusal } from './refusals.ts';
import { parseDollars } from './request.ts';

interface Props {
  usd: string | undefined;
  offers: Offer[];
  /** There is no offer if the agent is free, or if no network can take a payment. */
  offer: Offer | undefined;
  onOffer(index: number): void;
  caps: { minutes: number; usd: string | undefined };
  attempt: Attempt;
  /** A batch's time limit is for each row, so only its cap bounds the price. */
  isBatch: boolean;
  submit: string;
}

function remedyFor(code: string | undefined): ComponentChildren {
  if (code === 'insufficient_funds') return <Link href="/dashboard/wallet">Add funds to your wallet</Link>;
  if (code === 'price_changed') return 'Reload this page for the new price.';
  if (['wallet_frozen', 'per_tx_exceeded', 'daily_exceeded'].includes(code ?? '')) {
    return <Link href="/dashboard/wallet">Change your caps</Link>;
  }
  return code === 'at_capacity' || code === 'rate_limited' ? <Link href="/live">See what is running</Link> : undefined;
}

function Refusal({ error }: { error: unknown }): VNode {
  const code = codeOf(error);
  const busy =
    'No computer on this server is free, and nothing was charged. Try again shortly, or stop any session of yours.';
  return (
    <Notice tone="bad">
      <span>
        {code === 'at_capacity' ? busy : describeRefusal(messageOf(error))} {remedyFor(code)}
      </span>
    </Notice>
  );
}

/** Returns undefined while a limit is half typed. */
function minutesUnder({ caps, usd, isBatch }: Props, minuteMs: number): number | undefined {
  if (!Number.isInteger(caps.minutes) || caps.minutes < 1) return undefined;
  try {
    if (isBatch && !caps.usd) return undefined;
    const maxDurationS = isBatch ? Number.MAX_SAFE_INTEGER : caps.minutes * 60;
    return mostMinutes({ maxDurationS, maxSpendUsd: parseDollars(caps.usd), usd, minuteMs });
  } catch {
    // The card asks for the limits to be checked, and submitting the form gives the reason.
    return undefined;
  }
}

const nameOf = ({ symbol, network }: Offer): string =>
  `${symbol === 'THREE' ? '$THREE' : symbol} on ${nameNetwork(network)}`;

function Terms(props: Props & { offer: Offer }): VNode {
  const { offers, offer, onOffer } = props;
  const { server, wallet } = useVisitor();
  const priced = (amount: bigint | string): string => formatAmount(String(amount), offer, server.testMoney);
  const most = minutesUnder(props, server.minuteMs);
  const balance = wallet.value?.balances.find(
    ({ network, asset }) => network === offer.network && asset === offer.asset,
  );
  const unbounded = props.isBatch && !props.caps.usd ? 'No cap is set' : 'Check the limits';
  const isShort = balance && BigInt(balance.amount) < BigInt(offer.amount);
  return (
    <>
      <p>
        <span class="figure">{priced(offer.amount)}</span>
        <span class="muted block">for each started minute</span>
      </p>
      <Select
        label="Pay with"
        value={String(offers.indexOf(offer))}
        options={offers.map((each, index) => [String(index), nameOf(each)])}
        onChange={(index) => onOffer(Number(index))}
      />
      <Facts
        facts={{
          'At most': most === undefined ? unbounded : <strong>{priced(BigInt(offer.amount) * BigInt(most))}</strong>,
          'Which buys': most !== undefined && counted(most, 'minute'),
          'You have': balance && priced(balance.amount),
        }}
      />
      {most === 0 && <Notice tone="warn">The spending cap is less than one minute's price. Raise it.</Notice>}
      {isShort && !props.attempt.error && (
        <Notice tone="warn">
          <span>Your wallet does not hold a minute's price. {remedyFor('insufficient_funds')}</span>
        </Notice>
      )}
    </>
  );
}

function NoOffer({ usd }: Pick<Props, 'usd'>): VNode {
  const { account } = useVisitor();
  if (!Number(usd)) return <p class="figure">Free</p>;
  return (
    <>
      <Notice tone="warn">No network can take a payment just now. Reload this page in a while.</Notice>
      {account?.role === 'owner' && <NetworkWarnings />}
    </>
  );
}

export function PriceCard(props: Props): VNode {
  const { offer, attempt, submit } = props;
  return (
    <div class="sticky">
      <Card title="Price">
        {offer ? <Terms {...props} offer={offer} /> : <NoOffer usd={props.usd} />}
        {Boolean(attempt.error) && <Refusal error={attempt.error} />}
        <button
          type="submit"
          class="primary large"
          aria-busy={attempt.isBusy}
          disabled={!offer && Number(props.usd) > 0}
        >
          {attempt.isBusy ? 'Hiring…' : submit}
        </button>
        {offer && (
          <p class="hint">
            Billing starts when the computer is ready, and stops with the job. A failed start costs nothing.
          </p>
        )}
      </Card>
    </div>
  );
}
