import { join } from 'node:path';
import { type Address, getBase58Decoder } from '@solana/kit';
import { getMintToInstruction } from '@solana-program/token-2022';
import type { Clock } from '../../base/clock.ts';
import { LOCAL_SOLANA } from '../chains/networks.ts';
import { solanaChain } from '../chains/solana-chain.ts';
import { solanaSigner } from '../chains/solana-signing.ts';
import type { LocalChain } from './local-chain.ts';
import type { SolanaLedger } from './solana-ledger.ts';
import { startSolanaNode } from './solana-node.ts';

export async function openLocalSolana(
  folder: string,
  seedHex: string,
  clock: Clock,
  network = LOCAL_SOLANA,
): Promise<LocalChain & { ledger: SolanaLedger }> {
  const operatorKey = getBase58Decoder().decode(Buffer.from(seedHex, 'hex'));
  const { address: authority } = await solanaSigner(operatorKey);
  const node = await startSolanaNode(join(folder, 'solana.jsonl'), network, authority, clock);
  const chain = await solanaChain({ network, rpcUrls: [node.url], operatorKey, clock, isLocal: true });
  const { operator } = chain;
  if (!operator) throw new TypeError('A chain with a key has an operator.');
  return {
    // Rent costs nothing here, so every payee gets a token account.
    chain: { ...chain, canReceive: (owner, asset, payee) => chain.canReceive(owner, asset, payee && { open: true }) },
    rpcUrl: node.url,
    ledger: node.ledger,
    async mint(address, asset, amount) {
      const { account, tokenProgram } = await chain.tokenAccount(address, asset);
      const input = { mint: asset as Address, token: account, mintAuthority: operator.signer, amount };
      await operator.transact([getMintToInstruction(input, { programAddress: tokenProgram })]);
    },
    close: node.close,
  };
}
