import type { VNode } from 'preact';
import { type SessionHandle, verifyReceipt } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Button } from '../ui/buttons.tsx';
import { saveFile } from '../ui/copying.tsx';
import { Card } from '../ui/layout.tsx';
import { Await, Notice } from '../ui/states.tsx';
import { NEEDS_HTTPS, ReceiptFacts } from '../verify/receipt-facts.tsx';

export function ReceiptCard({ session }: { session: SessionHandle }): VNode {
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
              <Button label="Download receipt" onPress={() => saveFile('receipt.json', { receipt, jws })} />
              <Button
                label="With its log"
                onPress={async () => saveFile('receipt-with-log.json', await session.bundle())}
              />
              <Button label="Public keys" onPress={() => saveFile('jwks.json', jwks)} />
              <Link href="/verify">What does it prove?</Link>
            </div>
          </>
        )}
      </Await>
    </Card>
  );
}
