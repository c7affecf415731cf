import { type Address, createSolanaRpc } from '@solana/kit';
import { findAssociatedTokenPda } from '@solana-program/token-2022';
import { createPublicClient, type Hex, hexToString, http } from 'viem';
import type { Transfer } from './chain.ts';
import { countEvmTransfers } from './evm-history.ts';
import { countSolanaTransfers, decodeLanded, fetchTransaction } from './solana-history.ts';
import type { SolanaClient } from './solana-rpc.ts';
import { MEMO_PROGRAM, TOKEN_PROGRAMS } from './solana-transactions.ts';
import { unavailable } from './unavailable.ts';

/** Reads a chain as any third party can, with only a node's URL. */
export interface ChainReader {
  network: string;
  countTransfers(transaction: string, transfer: Transfer): Promise<number>;
  /** Returns the memo of a successful transaction. */
  readMemo(transaction: string): Promise<string | undefined>;
}

export function openChainReader(rpcUrl: string): Promise<ChainReader> {
  return readEvm(rpcUrl)
    .catch(() => readSolana(rpcUrl))
    .catch((error) => Promise.reject(unavailable('The node given with --rpc', error)));
}

async function readEvm(rpcUrl: string): Promise<ChainReader> {
  const client = createPublicClient({ transport: http(rpcUrl, { retryCount: 0 }), ccipRead: false });
  return {
    network: `eip155:${await client.getChainId()}`,
    countTransfers: (transaction, transfer) => countEvmTransfers(client, transaction, transfer),
    async readMemo(transaction) {
      const params: [Hex] = [transaction as Hex];
      const receipt = await client.request({ method: 'eth_getTransactionReceipt', params });
      if (receipt?.status !== '0x1') return undefined;
      return hexToString((await client.getTransaction({ hash: params[0] })).input);
    },
  };
}

async function readSolana(rpcUrl: string): Promise<ChainReader> {
  const rpc = createSolanaRpc(rpcUrl) as SolanaClient;
  const genesis = await rpc.getGenesisHash().send({ abortSignal: AbortSignal.timeout(10_000) });
  return {
    network: `solana:${genesis.slice(0, 32)}`,
    async countTransfers(transaction, transfer) {
      const accountUnder = async (tokenProgram: Address): Promise<string> => {
        const seeds = { owner: transfer.payTo as Address, mint: transfer.asset as Address, tokenProgram };
        return (await findAssociatedTokenPda(seeds))[0];
      };
      const accounts = await Promise.all((TOKEN_PROGRAMS as Address[]).map(accountUnder));
      return countSolanaTransfers(rpc, transaction, transfer, accounts);
    },
    async readMemo(transaction) {
      const found = await fetchTransaction(rpc, transaction);
      const decoded = found?.meta?.err === null && decodeLanded(found);
      if (!decoded) return undefined;
      const { instructions, staticAccounts } = decoded.message;
      const memo = instructions.find(({ programAddressIndex }) => staticAccounts[programAddressIndex] === MEMO_PROGRAM);
      return memo?.data && Buffer.from(memo.data).toString();
    },
  };
}
