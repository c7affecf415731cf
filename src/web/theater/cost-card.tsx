import type { VNode } from 'preact';
import type { AgentListing } from '../../sdk/index.ts';
import { formatAmount, type SessionInfo } from '../../sdk/index.ts';
import { counted, formatElapsed } from '../format.ts';
import { mostMinutes } from '../hire/quote.ts';
import { useNow } from '../loading.ts';
import { Card, Facts, Gauge } from '../ui/layout.tsx';
import { useVisitor } from '../visitor.ts';

export function CostCard({ info, agent }: { info: SessionInfo; agent: AgentListing | undefined }): VNode {
  const { minuteMs } = useVisitor().server;
  const { charged, currency, testMoney, minutesBilled, maxSpendUsd, maxDurationS } = info;
  const now = useNow();
  const each = minutesBilled > 0 ? BigInt(charged) / BigInt(minutesBilled) : 0n;
  // A $THREE minute counts toward a dollar cap at the agent's price in dollars.
  const usd = currency?.symbol === 'USDC' ? String(Number(each) / 1e6) : agent?.prices[info.tier]?.usd;
  const most = maxDurationS && mostMinutes({ maxDurationS, maxSpendUsd, usd, minuteMs });
  const cap =
    currency && most && each > 0n ? formatAmount(String(each * BigInt(most)), currency, testMoney) : undefined;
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
    </Card>
  );
}
