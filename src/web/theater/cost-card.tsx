import type { VNode } from 'preact';
import type { AgentListing } from '../../sdk/index.ts';
import { formatAmount, type SessionInfo } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { counted, formatElapsed } from '../format.ts';
import { mostMinutes } from '../hire/quote.ts';
import { useNow } from '../loading.ts';
import { CapForm } from '../ui/cap-form.tsx';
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
  const most = maxDurationS && mostMinutes({ maxDurationS, maxSpendUsd, usd, minuteMs });
  const cap =
    currency && most && each > 0n ? formatAmount(String(each * BigInt(most)), currency, testMoney) : undefined;
  const mayChangeCap = info.access === 'own' && !info.endedAt && currency !== null && maxSpendUsd !== null;
  const isCapFirst = Number(most) * minuteMs < Number(maxDurationS) * 1000;
  return (
    <Card title="Cost">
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
          {isCapFirst && Number(most) - minutesBilled < NEAR_CAP_MINUTES && (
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
