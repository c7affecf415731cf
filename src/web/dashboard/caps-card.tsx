import type { VNode } from 'preact';
import type { Bodies } from '../../protocol/api/index.ts';
import { call } from '../api.ts';
import { parseDollars } from '../hire/request.ts';
import { useLoaded } from '../loading.ts';
import { Button } from '../ui/buttons.tsx';
import { Form, Input, type ReadField } from '../ui/forms.tsx';
import { Card, Gauge } from '../ui/layout.tsx';
import { Await, Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';

const CAPS = { perPaymentUsd: 'Each payment', perSessionUsd: 'Each session', perDayUsd: 'Any 24 hours' } as const;
const NAMES = Object.keys(CAPS) as (keyof typeof CAPS)[];

export function CapsCard(): VNode {
  const { testMoney } = useVisitor().server;
  const loaded = useLoaded(() => call('GET /api/wallet/caps'));
  const change = (json: Bodies['PATCH /api/wallet/caps']): Promise<void> =>
    call('PATCH /api/wallet/caps', { json }).then(loaded.reload);
  const save = async (read: ReadField): Promise<void> =>
    change(Object.fromEntries(NAMES.map((name) => [name, parseDollars(read(name)) ?? null])));
  const isFrozen = loaded.value?.frozen;
  const freeze = loaded.value && (
    <Button
      label={isFrozen ? 'Unfreeze' : 'Freeze spending'}
      class={isFrozen ? undefined : 'danger'}
      onPress={() => change({ frozen: !isFrozen })}
    />
  );
  return (
    <Card title="Caps" hint="In dollars. The server refuses any payment that would pass one." aside={freeze}>
      {isFrozen && (
        <Notice tone="warn">
          Spending is frozen. No session can start, and running ones end when their minute does.
        </Notice>
      )}
      <Await loaded={loaded}>
        {(caps) => (
          <Form submit="Save caps" done="Saved." onSubmit={save}>
            <div class="thirds">
              {NAMES.map((name) => (
                <Input
                  key={name}
                  label={CAPS[name]}
                  name={name}
                  inputMode="decimal"
                  placeholder="No cap"
                  defaultValue={caps[name] ?? ''}
                />
              ))}
            </div>
            {caps.perDayUsd && (
              <Gauge share={Number(caps.spentTodayUsd) / Number(caps.perDayUsd)} label="Spent, against the daily cap" />
            )}
            <p class="muted">
              ${parseDollars(caps.spentTodayUsd)} {testMoney && 'of test money '}paid in the last 24 hours, counting
              what became credit.
            </p>
          </Form>
        )}
      </Await>
    </Card>
  );
}
