import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { RowBatch } from '../../sdk/index.ts';
import { call, connect } from '../api.ts';
import { counted, formatTime } from '../format.ts';
import { describeRefusal } from '../hire/refusals.ts';
import { parseDollars } from '../hire/request.ts';
import { useLoaded } from '../loading.ts';
import { Link, navigate } from '../navigation.tsx';
import { SignInPage } from '../sign-in/sign-in.tsx';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { Form, Input } from '../ui/forms.tsx';
import { Card, Facts, PageHead } from '../ui/layout.tsx';
import { Await, NotFound, Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { BatchBadge, describeCounts, describeSpending } from './batch-marks.tsx';
import { RowsCard } from './rows-card.tsx';

const POLL_MS = 1000;

interface Props {
  batch: RowBatch;
  onChange(): void;
}

function Notices({ batch: { needsHuman, stopReason, counts } }: Pick<Props, 'batch'>): VNode {
  return (
    <>
      {needsHuman.map(({ sessionId, reason }) => (
        <Notice key={sessionId} tone="warn">
          <span>
            {reason} <Link href={`/live/${sessionId}`}>Help it</Link>
          </span>
        </Notice>
      ))}
      {stopReason && stopReason.code !== 'stopped' && (
        <Notice tone="bad">It stopped early. {describeRefusal(stopReason.message)}</Notice>
      )}
      {counts.unknown > 0 && (
        <Notice tone="warn">
          An unknown row was submitted and not confirmed. Look for it in the app before you enter it again.
        </Notice>
      )}
    </>
  );
}

/** The server's refusal names the limit that the price has passed. */
function NewPriceForm({ batch: { id, stopReason }, onChange }: Props): VNode {
  const field = stopReason?.message.includes('maxPriceThree') ? 'maxPriceThree' : 'maxPriceUsd';
  const resume = (price: string | undefined) =>
    connect()
      .getBatch(id)
      .resume({ [field]: parseDollars(price) });
  return (
    <Form submit="Resume" onSubmit={(read) => resume(read('price')).then(onChange)}>
      <Input
        label={`Most to pay for a minute, in ${field === 'maxPriceUsd' ? 'dollars' : '$THREE'}`}
        name="price"
        inputMode="decimal"
        required
      />
    </Form>
  );
}

function ProgressCard({ batch, onChange }: Props): VNode {
  const { id, status, counts, total, endedAt, stopReason, maxSpendUsd } = batch;
  const handle = connect().getBatch(id);
  const ended = counts.succeeded + counts.failed + counts.unknown;
  const needsCap = status === 'stopped' && stopReason?.code === 'budget' && maxSpendUsd !== null;
  const needsPrice = status === 'stopped' && stopReason?.code === 'price_changed';
  return (
    <Card title="Progress" hint={`${ended} of ${counted(total, 'row')}: ${describeCounts(batch)}.`}>
      <progress value={ended} max={total} aria-label="Rows that have ended" />
      <Notices batch={batch} />
      {needsCap && (
        <Form
          submit="Resume"
          onSubmit={(read) => handle.resume({ maxSpendUsd: parseDollars(read('cap')) }).then(onChange)}
        >
          <Input
            label="Spending cap for the whole batch, in dollars"
            name="cap"
            inputMode="decimal"
            defaultValue={maxSpendUsd}
          />
        </Form>
      )}
      {needsPrice && <NewPriceForm batch={batch} onChange={onChange} />}
      <div class="row wrap">
        {status === 'running' && <Button label="Stop" onPress={() => handle.stop().then(onChange)} />}
        {status === 'stopped' && !needsCap && !needsPrice && (
          <Button label="Resume" class="primary" onPress={() => handle.resume().then(onChange)} />
        )}
        {endedAt && counts.failed > 0 && (
          <Button
            label={`Retry ${counted(counts.failed, 'failed row')}`}
            onPress={() => handle.retry().then(onChange)}
          />
        )}
        <a class="button" href={`/api/batches/${id}/results.csv`} download>
          Download results
        </a>
      </div>
    </Card>
  );
}

function CostCard({ batch }: Pick<Props, 'batch'>): VNode {
  const { id, name, maxSpendUsd, parallel, sessionIds, endedAt } = batch;
  const computers = sessionIds.map((sessionId, index) => (
    <Link key={sessionId} href={`/live/${sessionId}`} class="block">
      Computer {index + 1}
    </Link>
  ));
  const erase = () => call('DELETE /api/batches/:id', { id }).then(() => navigate('/dashboard/batches'));
  return (
    <Card title="Cost and receipts" hint="Each computer has a receipt, with the rows that it ran.">
      <Facts
        facts={{
          Billed: describeSpending(batch),
          Cap: maxSpendUsd && `$${maxSpendUsd}`,
          'At once': counted(parallel, 'computer'),
          Receipts: computers.length > 0 && computers,
        }}
      />
      {endedAt && (
        <div class="row">
          <DangerButton label="Delete" of={`${name} with its sessions`} onPress={erase} />
        </div>
      )}
    </Card>
  );
}

function OwnBatch({ id }: { id: string }): VNode {
  const { wallet } = useVisitor();
  const loaded = useLoaded(() => call('GET /api/batches/:id', { id }));
  const isOpen = loaded.value?.endedAt === null;
  useEffect(() => {
    const timer = isOpen ? setInterval(loaded.reload, POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [isOpen]);
  useEffect(wallet.reload, [loaded.value?.spentUsd]);
  return (
    <Await loaded={loaded} missing={<NotFound title="There is no such batch" />}>
      {(batch) => (
        <>
          <PageHead
            title={batch.name}
            hint={`Started ${formatTime(batch.createdAt)}`}
            crumbs={<Link href="/dashboard/batches">Batches</Link>}
            aside={<BatchBadge batch={batch} />}
          />
          <div class="columns">
            <div class="stack spacious">
              <ProgressCard batch={batch} onChange={loaded.reload} />
              <RowsCard batch={batch} onChange={loaded.reload} />
            </div>
            <CostCard batch={batch} />
          </div>
        </>
      )}
    </Await>
  );
}

export function BatchPage({ id }: { id: string }): VNode {
  return useVisitor().account ? (
    <OwnBatch id={id} />
  ) : (
    <SignInPage title="Batch" hint="Its progress, rows and results." />
  );
}
