import type { VNode } from 'preact';
import { nameNetwork } from '../../protocol/tokens.ts';
import { describeCost, formatAmount, type Receipt } from '../../sdk/index.ts';
import { counted, formatTime } from '../format.ts';
import { Facts } from '../ui/layout.tsx';

export const NEEDS_HTTPS = 'Browsers check signatures only on HTTPS pages. Use "agent-computer verify" instead.';

const ISOLATIONS: Record<string, string> = {
  jail: 'Its own jail',
  vm: 'Its own virtual machine',
  process: 'Its own process, with no jail',
  remote: 'A computer elsewhere',
};

const SHOWN_PAYMENTS = 5;

export function ReceiptFacts({ receipt }: { receipt: Receipt }): VNode {
  const { currency, testMoney, payments, creditLeft, isolation, lostGuarantees, signedRequests, files, log } = receipt;
  const paid = payments.length > 0 && (
    <ul>
      {payments.slice(0, SHOWN_PAYMENTS).map(({ transaction, state, network }, index) => (
        <li key={index}>
          {nameNetwork(network)} <code>{transaction ?? state}</code>
        </li>
      ))}
      {payments.length > SHOWN_PAYMENTS && <li class="muted">and {payments.length - SHOWN_PAYMENTS} more</li>}
    </ul>
  );
  return (
    <Facts
      facts={{
        'Signed by': receipt.issuer,
        Ended: formatTime(receipt.endedAt),
        Cost: describeCost(receipt),
        'Credit left': currency && creditLeft !== '0' && formatAmount(creditLeft, currency, testMoney),
        Payments: paid,
        Isolation: isolation && (ISOLATIONS[isolation] ?? isolation),
        'Not guaranteed': lostGuarantees?.join(', ').replaceAll('_', ' '),
        Requests: signedRequests && (
          <>
            Signed as {receipt.agent.name}, with key <code>{signedRequests.keyId}</code>
          </>
        ),
        'Hashes of': [counted(log.size, 'event'), counted(files.length, 'file'), receipt.recording && 'the recording']
          .filter(Boolean)
          .join(', '),
      }}
    />
  );
}
