import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Usage, UsageRow } from '../../protocol/usage.ts';
import { formatAmount } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { counted } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Choice } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { SessionList, useSessions } from '../ui/session-list.tsx';
import { Await } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { Chart } from './chart.tsx';
import { NoSessions } from './sessions-card.tsx';

type Unit = UsageRow['unit'];

interface Metric {
  metric: UsageRow['metric'];
  title: string;
  hint: string;
  units: [Unit, ...Unit[]];
}

const METRICS: Metric[] = [
  { metric: 'spend', title: 'Spend', hint: 'On the minutes of sessions that you hired', units: ['USDC', 'THREE'] },
  { metric: 'earnings', title: 'Earnings', hint: 'Billed by your agents', units: ['USDC', 'THREE'] },
  { metric: 'tokens', title: 'Model tokens', hint: 'In your sessions and your agents’', units: ['input', 'output'] },
  { metric: 'fees', title: 'Chain fees', hint: "Paid by the server's own key", units: ['ETH', 'SOL'] },
];

const UNIT_NAMES: Partial<Record<Unit, string>> = { THREE: '$THREE', input: 'Input', output: 'Output' };

function formatUsage(amount: bigint, unit: Unit, isTest: boolean): string {
  if (unit === 'input' || unit === 'output') return counted(Number(amount), 'token');
  // Ether is shown to the gwei, as SOL is to the lamport.
  const atomic = unit === 'ETH' ? amount / 10n ** 9n : amount;
  return formatAmount(String(atomic), { symbol: unit, decimals: unit === 'ETH' || unit === 'SOL' ? 9 : 6 }, isTest);
}

function MetricCard({ metric, title, hint, units, usage }: Metric & { usage: Usage }): VNode {
  const rows = usage.rows.filter((row) => row.metric === metric);
  const [chosen, setChosen] = useState<Unit>();
  const used = units.filter((unit) => rows.some((row) => row.unit === unit));
  const unit = used.find((each) => each === chosen) ?? used[0] ?? units[0];
  const amountOn = (day: string): bigint =>
    BigInt(rows.find((row) => row.day === day && row.unit === unit)?.amount ?? 0);
  const options = Object.fromEntries(used.map((each) => [each, UNIT_NAMES[each] ?? each]));
  return (
    <Card
      title={title}
      hint={hint}
      aside={used.length > 1 && <Choice label={`${title} in`} value={unit} options={options} onChange={setChosen} />}
    >
      <Chart
        label={title}
        bars={usage.days.map((day) => ({ day, amount: amountOn(day) }))}
        format={(amount) => formatUsage(amount, unit, usage.testMoney)}
      />
    </Card>
  );
}

export function Overview(): VNode {
  const { account } = useVisitor();
  const [days, setDays] = useState('30');
  const usage = useLoaded(() => call('GET /api/usage', { query: { days } }), days);
  const recent = useSessions({ limit: 5 });
  const metrics = METRICS.filter(({ metric }) => metric !== 'fees' || account?.role === 'owner');
  return (
    <>
      <div class="row spread wrap">
        <p class="muted">A session counts on the day that it ends, in UTC.</p>
        <Choice
          label="Period"
          value={days}
          options={{ 7: '7 days', 30: '30 days', 90: '90 days' }}
          onChange={setDays}
        />
      </div>
      <Await loaded={usage}>
        {(value) => (
          <div class="halves">
            {metrics.map((each) => (
              <MetricCard key={each.metric} {...each} usage={value} />
            ))}
          </div>
        )}
      </Await>
      <Card title="Recent sessions" aside={<Link href="/dashboard/sessions">See all</Link>}>
        <SessionList sessions={{ ...recent, older: undefined }} empty={<NoSessions />} />
      </Card>
    </>
  );
}
