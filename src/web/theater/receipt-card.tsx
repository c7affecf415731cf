import type { VNode } from 'preact';
import { type SessionHandle, verifyReceipt } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { useAttempt, useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { saveFile } from '../ui/copying.tsx';
import { Card } from '../ui/layout.tsx';
import { Await, Notice, Problem } from '../ui/states.tsx';
import { NEEDS_HTTPS, ReceiptFacts } from '../verify/receipt-facts.tsx';

export function ReceiptCard({ session }: { session: SessionHandle }): VNode {
  const attempt = useAttempt();
  const checked = useLoaded(async () => {
    const [signed, jwks] = await Promise.all([session.receipt(), connect().jwks()]);
    const { jws, ...receipt } = signed;
    if (isSecureContext) await verifyReceipt(signed, jwks);
    return { receipt, jws, jwks };
  });
  const badge = checked.value && isSecureContext && <span class="badge good">Signature checked in your browser</span>;
  return (
    <Card title="Receipt" aside={badge}>
      <Await loaded={checked}>
        {({ receipt, jws, jwks }) => (
          <>
            {!isSecureContext && <Notice tone="warn">{NEEDS_HTTPS}</Notice>}
            <ReceiptFacts receipt={receipt} />
            <div class="row wrap">
              <button type="button" onClick={() => saveFile('receipt.json', { receipt, jws })}>
                Download receipt
              </button>
              <button
                type="button"
                onClick={() => attempt.run(async () => saveFile('receipt-with-log.json', await session.bundle()))}
              >
                With its log
              </button>
              <button type="button" onClick={() => saveFile('jwks.json', jwks)}>
                Public keys
              </button>
              <Link href="/verify">What does it prove?</Link>
            </div>
            <Problem error={attempt.error} />
          </>
        )}
      </Await>
    </Card>
  );
}
