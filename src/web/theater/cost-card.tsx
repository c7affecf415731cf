import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EventBody } from '../../protocol/event.ts';
import type { AgentListing } from '../../sdk/index.ts';
import { formatAmount, type SessionInfo } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { counted, formatElapsed } from '../format.ts';
import { mostMinutes } from '../hire/quote.ts';
import { useNow } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { CapForm } from '../ui/cap-form.tsx';
import { useViewerEvent } from '../ui/elements.tsx';
import { Card, Facts, Gauge } from '../ui/layout.tsx';
import { Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';

const NEAR_CAP_MINUTES = 3;

interface Props {
  info: SessionInfo;
  agent: AgentListing | undefined;
  token: string | undefined;
}

export function CostCard({ info, agent, token }: Props): VNode {
  const { server, account } = useVisitor();
  const { minuteMs } = server;
  const { charged, currency, testMoney, minutesBilled, maxSpendUsd, maxDurationS } = info;
  const now = useNow();
  const each = minutesBilled > 0 ? BigInt(charged) / BigInt(minutesBilled) : 0n;
  // A $THREE minute counts toward a dollar cap at the agent's price in dollars.
  const usd = currency?.symbol === 'USDC' ? String(Number(each) / 1e6) : agent?.prices[info.tier]?.usd;
  // A cap can be lowered to less than is spent already.
  const most = maxDurationS && Math.max(minutesBilled, mostMinutes({ maxDurationS, maxSpendUsd, usd, minuteMs }));
  const [warning, setWarning] = useState<EventBody<'payment'>>();
  useViewerEvent('session:event', (event) => {
    if (event.kind === 'payment' && event.state === 'near_cap') setWarning(event);
  });
  const cap =
    currency && most && each > 0n ? formatAmount(String(each * BigInt(most)), currency, testMoney) : undefined;
  const mayChangeCap = info.access === 'own' && !info.endedAt && currency !== null;
  const isCapFirst = Number(most) * minuteMs < Number(maxDurationS) * 1000;
  const isCapNear = isCapFirst && Number(most) - minutesBilled < NEAR_CAP_MINUTES;
  const isWalletCapNear = warning && warning.minute >= minutesBilled && warning.cap !== 'session_cap_exceeded';
  return (
    <Card title="Cost">
      {info.heldBecause && (
        <Notice tone="warn">The computer is held, unbilled, for at most five minutes. {info.heldBecause}</Notice>
      )}
      <p>
        <span class="figure">{currency ? formatAmount(charged, currency, testMoney) : 'No charge'}</span>
        {cap && <span class="muted block">of at most {cap}</span>}
      </p>
      {Boolean(most) && <Gauge share={minutesBilled / Number(most)} label="Minutes used, against the cap" />}
      <Facts
        facts={{
          Billed: most ? `${minutesBilled} of ${counted(most, 'minute')}` : counted(minutesBilled, 'minute'),
          Time: formatElapsed(info, now),
          Watching: !info.endedAt && String(info.watchers),
        }}
      />
      {mayChangeCap && (
        <>
          {isWalletCapNear && (
            <Notice tone="warn">
              <span>
                Your wallet's limits stop it after {counted(warning.minute, 'minute')}, unless you have changed them
                since. <Link href="/dashboard/wallet">Change your caps</Link>
              </span>
            </Notice>
          )}
          {isCapNear && (
            <Notice tone="warn">
              It stops at its cap after {counted(Number(most), 'minute')}. Raise the cap to go on.
            </Notice>
          )}
          <CapForm
            label="Spending cap, in dollars"
            maxSpendUsd={maxSpendUsd}
            onSave={(dollars) =>
              connect()
                .getSession(info.id, account ? undefined : token)
                .setCap(dollars)
            }
          />
        </>
      )}
    </Card>
  );
}
