import type { VNode } from 'preact';
import {
  describeCost,
  describeEnd,
  formatAmount,
  type Receipt,
  type SessionHandle,
  type SessionInfo,
  verifyReceipt,
} from '../../sdk/index.ts';
import { connect, messageOf, useLoaded } from '../api.ts';
import { Notice } from '../parts.tsx';

const RESULT_WORDS = { succeeded: 'Done', failed: 'Not done', incomplete: 'Cut short' };

function download(name: string, value: unknown): void {
  const href = URL.createObjectURL(new Blob([JSON.stringify(value, null, 2)], { type: 'application/json' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function ResultCard({ info }: { info: SessionInfo }): VNode {
  const { result, endReason, error } = info;
  const fileUrl = (name: string): string => `/api/sessions/${info.id}/files/${encodeURIComponent(name)}`;
  return (
    <section class="card stack">
      <div class="row spread">
        <h2>Result</h2>
        {result && <span class={`badge ${result.status}`}>{RESULT_WORDS[result.status]}</span>}
      </div>
      {result && result.summary !== error?.message && <p class="prose">{result.summary}</p>}
      {result?.output !== undefined && <pre>{JSON.stringify(result.output, null, 2)}</pre>}
      {result?.artifacts.map(({ name }) => (
        <p key={name}>{info.access === 'own' ? <a href={fileUrl(name)}>{name}</a> : name}</p>
      ))}
      {error && <Notice tone="bad">{error.message}</Notice>}
      {endReason && endReason !== 'finished' && !error && <p class="muted">{describeEnd(endReason)}.</p>}
    </section>
  );
}

const ISOLATIONS = { jail: 'Its own jail', process: 'Its own process, with no jail', remote: 'A remote browser' };

function Facts({ receipt }: { receipt: Receipt }): VNode {
  const { currency, testMoney, payments, creditLeft, isolation, lostGuarantees, log } = receipt;
  return (
    <dl>
      <dt>Cost</dt>
      <dd>{describeCost(receipt)}</dd>
      {currency && creditLeft !== '0' && (
        <>
          <dt>Credit left</dt>
          <dd>{formatAmount(creditLeft, currency, testMoney)}</dd>
        </>
      )}
      {payments.length > 0 && <dt>Payments</dt>}
      {payments.map(({ transaction, state }, index) => (
        <dd key={index}>
          <code>{transaction ?? state}</code>
        </dd>
      ))}
      {isolation && <dt>Isolation</dt>}
      {isolation && <dd>{ISOLATIONS[isolation]}</dd>}
      {lostGuarantees && <dt>Not guaranteed</dt>}
      {lostGuarantees && <dd>{lostGuarantees.join(', ').replaceAll('_', ' ')}</dd>}
      <dt>Log</dt>
      <dd>{log.size} events</dd>
    </dl>
  );
}

export function ReceiptCard({ session }: { session: SessionHandle }): VNode {
  const { value, error } = useLoaded(async () => {
    const [signed, jwks] = await Promise.all([session.receipt(), connect().jwks()]);
    const { jws, ...receipt } = signed;
    // Browsers keep WebCrypto from plain-HTTP pages on other machines.
    if (isSecureContext) await verifyReceipt(signed, jwks);
    return { receipt, jws, jwks };
  });
  return (
    <section class="card stack">
      <div class="row spread">
        <h2>Receipt</h2>
        {value && isSecureContext && <span class="badge succeeded">Signature checked</span>}
      </div>
      {Boolean(error) && <Notice tone="bad">{messageOf(error)}</Notice>}
      {value && (
        <>
          <Facts receipt={value.receipt} />
          <div class="row">
            <button type="button" onClick={() => download('receipt.json', { receipt: value.receipt, jws: value.jws })}>
              Download receipt
            </button>
            <button type="button" onClick={() => download('jwks.json', value.jwks)}>
              Download public keys
            </button>
          </div>
          <p class="muted">
            Anyone can check it with <code>agent-computer verify receipt.json --jwks jwks.json</code>
          </p>
        </>
      )}
    </section>
  );
}
