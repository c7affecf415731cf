import { x402Client } from '@x402/core/client';
import { toDecimal } from '../base/amounts.ts';
import { AgentComputerError } from '../base/errors.ts';
import { THREE_MINT } from '../protocol/tokens.ts';
import { invalidSetting } from '../server/config/setting.ts';

export interface PayingKey {
  /** An EVM key in hex, or a Solana key in base58. */
  key: string;
  solanaRpcUrl: string | undefined;
  /** The most $THREE to sign for in all, in atomic units. */
  maxThree: bigint;
}

async function openScheme({ key, solanaRpcUrl }: PayingKey) {
  if (/^(0x)?[0-9a-f]{64}$/i.test(key)) {
    const [{ ExactEvmScheme }, { privateKeyToAccount }] = await Promise.all([
      import('@x402/evm/exact/client'),
      import('viem/accounts'),
    ]);
    return { network: 'eip155:*', client: new ExactEvmScheme(privateKeyToAccount(`0x${key.slice(-64)}`)) } as const;
  }
  const [{ ExactSvmScheme }, { solanaSigner }] = await Promise.all([
    import('@x402/svm/exact/client'),
    import('../commerce/chains/solana-signing.ts'),
  ]);
  // The library's own message would quote the key.
  const signer = await (async () => solanaSigner(key))().catch(() => {
    throw invalidSetting('AGENT_COMPUTER_WALLET_KEY must be an EVM key in hex, or a Solana key in base58.');
  });
  if (!solanaRpcUrl) throw invalidSetting('A Solana wallet needs a node: give --solana-rpc-url.');
  return { network: 'solana:*', client: new ExactSvmScheme(signer, { rpcUrl: solanaRpcUrl }) } as const;
}

/** The SDK caps dollars. What a token is worth is only the server's word, so $THREE has a cap of its own here. */
export async function createPayingClient(paying: PayingKey): Promise<x402Client> {
  const spendControls = {
    maxAmountPerPayment: false as const,
    allowedAssets: [{ network: 'solana:*' as const, asset: THREE_MINT }],
  };
  let signedThree = 0n;
  const client = x402Client.fromConfig({ schemes: [await openScheme(paying)], spendControls });
  return client.onBeforePaymentCreation(async ({ selectedRequirements: { asset, amount } }) => {
    if (asset !== THREE_MINT) return;
    const total = signedThree + BigInt(amount);
    if (total > paying.maxThree) {
      const message = `Nothing was signed: this payment needs --max-spend-three ${toDecimal(total)} or more.`;
      throw new AgentComputerError('session_cap_exceeded', message);
    }
    signedThree = total;
  });
}
