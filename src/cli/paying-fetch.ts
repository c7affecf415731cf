import { x402Client } from '@x402/core/client';
import { wrapFetchWithPayment } from '@x402/fetch';
import { invalidSetting } from '../server/config/setting.ts';

/** Wraps `fetch` in the stock x402 client, for an EVM key in hex or a Solana key in base58. */
export async function createPayingFetch(key: string, solanaRpcUrl: string | undefined): Promise<typeof fetch> {
  if (/^(0x)?[0-9a-f]{64}$/i.test(key)) {
    const [{ ExactEvmScheme }, { privateKeyToAccount }] = await Promise.all([
      import('@x402/evm/exact/client'),
      import('viem/accounts'),
    ]);
    const account = privateKeyToAccount(`0x${key.slice(-64)}`);
    return wrapFetchWithPayment(fetch, new x402Client().register('eip155:*', new ExactEvmScheme(account)));
  }
  const [{ ExactSvmScheme }, { solanaSigner }] = await Promise.all([
    import('@x402/svm/exact/client'),
    import('../commerce/chains/solana-operator.ts'),
  ]);
  // The library's own message would quote the key.
  const signer = await (async () => solanaSigner(key))().catch(() => {
    throw invalidSetting('AGENT_COMPUTER_WALLET_KEY must be an EVM key in hex, or a Solana key in base58.');
  });
  if (!solanaRpcUrl) throw invalidSetting('A Solana wallet needs a node: give --solana-rpc-url.');
  const scheme = new ExactSvmScheme(signer, { rpcUrl: solanaRpcUrl });
  return wrapFetchWithPayment(fetch, new x402Client().register('solana:*', scheme));
}
