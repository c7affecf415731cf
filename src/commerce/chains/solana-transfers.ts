import type { Address, Signature } from '@solana/kit';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { SeenTransfer, Token, Transfer, TransferPage, TransferSearch } from './chain.ts';
import { least } from './coins.ts';
import { decodeLanded, fetchTransaction, type Landed, loadedAccountsOf } from './solana-history.ts';
import { readBlockTimeMs, type SolanaRpc } from './solana-rpc.ts';
import type { SolanaTokens } from './solana-tokens.ts';
import { tokenTransfersOf } from './solana-transactions.ts';
import { chainUnavailable } from './unavailable.ts';

const PAGE = 10;

type Movement = Transfer & { messageHash?: string };

/**
 * Returns the transfers of one token in a transaction. Those that a program made, or that a later version holds, show
 * only in the balances, so what the instructions leave unexplained is paired up. The mint stands for minting and burning.
 */
function readMovements(landed: Landed, asset: string): Movement[] {
  const ofToken = <Balance extends { mint: string }>(all: readonly Balance[] = []) =>
    all.filter(({ mint }) => mint === asset);
  const [before, after] = [ofToken(landed.meta?.preTokenBalances), ofToken(landed.meta?.postTokenBalances)];
  const changes = new Map<string, bigint>();
  const add = (owner: string, amount: bigint) => changes.set(owner, (changes.get(owner) ?? 0n) + amount);
  for (const { owner = '', uiTokenAmount } of before) add(owner, -BigInt(uiTokenAmount.amount));
  for (const { owner = '', uiTokenAmount } of after) add(owner, BigInt(uiTokenAmount.amount));
  add(asset, -[...changes.values()].reduce((sum, change) => sum + change, 0n));

  const movements: Movement[] = [];
  function record(payer: string, payTo: string, amount: bigint, more?: { messageHash: string }): void {
    movements.push({ asset, payer, payTo, amount: String(amount), ...more });
    add(payer, amount);
    add(payTo, -amount);
  }

  const decoded = decodeLanded(landed);
  if (decoded) {
    const { message, messageHash } = decoded;
    const loaded = loadedAccountsOf(landed);
    const keys: string[] = [...message.staticAccounts, ...loaded];
    const ownerOf = (account?: string) =>
      [...before, ...after].find(({ accountIndex }) => keys[accountIndex] === account)?.owner;
    const transfers = tokenTransfersOf(message, loaded);
    for (const { mint, source, destination, authority, amount } of transfers) {
      const [payer, payTo] = [ownerOf(source), ownerOf(destination)];
      // An x402 payment is one transfer, whose fee somebody else pays.
      const isPayment = transfers.length === 1 && authority !== keys[0];
      if (mint === asset && payer && payTo) record(payer, payTo, amount, isPayment ? { messageHash } : undefined);
    }
  }
  for (const payer of changes.keys()) {
    for (const [payTo, gained] of changes) {
      const amount = least(-(changes.get(payer) ?? 0n), gained);
      if (amount > 0n) record(payer, payTo, amount);
    }
  }
  return movements;
}

/** Each page is a few transactions of one token account, from the newest back. */
export async function listSolanaTransfers(
  { client, network }: SolanaRpc,
  { tokens, accountOf }: { tokens: Token[] } & Pick<SolanaTokens, 'accountOf'>,
  { addresses, since, cursor }: TransferSearch,
): Promise<TransferPage> {
  const owners = [...new Set(addresses)];
  const [place = '0', before] = cursor?.split('/') ?? [];
  const index = Number(place);
  const [owner, token] = [owners[Math.floor(index / tokens.length)], tokens[index % tokens.length]];
  if (!owner || !token) {
    const first = await client.getFirstAvailableBlock().send();
    return { transfers: [], cursor: null, isCutShort: first > 0n && (await readBlockTimeMs(client, first)) > since };
  }

  const account: Address = (await accountOf(owner, token.asset)).account;
  const options = { limit: PAGE, ...(before && { before: before as Signature }) };
  const page = await client.getSignaturesForAddress(account, options).send();
  const recent = page.filter(({ blockTime }) => blockTime === null || Number(blockTime) * 1000 >= since);
  const transfers: SeenTransfer[] = [];
  for (const { signature: transaction, blockTime } of recent.filter(({ err }) => !err)) {
    const landed = await fetchTransaction(client, transaction);
    if (!landed)
      throw chainUnavailable(`The node of ${nameNetwork(network)} lists a transaction that it does not have yet.`);
    for (const { messageHash, ...transfer } of readMovements(landed, token.asset)) {
      // A transfer between two of the addresses is listed under the first of them.
      if (owners.find((address) => address === transfer.payer || address === transfer.payTo) !== owner) continue;
      const paymentId = messageHash ? `${network}/${messageHash}` : null;
      transfers.push({ ...transfer, transaction, at: Number(blockTime) * 1000, paymentId });
    }
  }
  const next = recent.length < PAGE ? String(index + 1) : `${index}/${page.at(-1)?.signature}`;
  return { transfers, cursor: next, isCutShort: false };
}
