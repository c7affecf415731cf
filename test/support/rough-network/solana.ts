import { randomBytes } from 'node:crypto';
import { getBase58Decoder, getBase58Encoder, getSignatureFromTransaction } from '@solana/kit';
import { Mutex } from '../../../src/base/mutex.ts';
import { solanaSigner } from '../../../src/commerce/chains/solana-signing.ts';
import { decodeTransaction } from '../../../src/commerce/chains/solana-transactions.ts';
import { openLocalSolana } from '../../../src/commerce/local/local-solana.ts';
import { RpcError } from '../../../src/commerce/local/rpc-server.ts';
import { blockhashAt, SLOT_MS } from '../../../src/commerce/local/solana-ledger.ts';
import { scratchFolder } from '../scratch.ts';

const SYSTEM_PROGRAM = '11111111111111111111111111111111';
const COMPUTE_BUDGET = 'ComputeBudget111111111111111111111111111111';
const NOT_FOUND = { err: 'BlockhashNotFound', logs: [], accounts: null, unitsConsumed: 0, returnData: null };

const base58 = (bytes) => getBase58Decoder().decode(bytes);
const slotsIn = (ms) => Math.floor(ms / SLOT_MS);
const slotOf = (blockhash) => Number(Buffer.from(getBase58Encoder().encode(blockhash)).readBigUInt64BE(24));

function priceOf({ instructions, staticAccounts }) {
  const isPrice = ({ programAddressIndex, data }) =>
    staticAccounts[programAddressIndex] === COMPUTE_BUDGET && data[0] === 3;
  const data = instructions.find(isPrice)?.data;
  return data ? Number(Buffer.from(data).readBigUInt64LE(1)) : 0;
}

/**
 * Solana, as its providers show it. The chain itself has these faults:
 *
 * - `confirmMs`: how long a transaction is only `processed` (default: it is final at once);
 * - `finalityMs`: how far the `finalized` slot is behind;
 * - `blockhashMs`: how long a blockhash lasts (default: a minute);
 * - `dropRate`: the share of transactions that are accepted and then forgotten;
 * - `leastPrice`: those that offer fewer micro-lamports a unit are forgotten too. `quotedPrice` is what nodes advise;
 * - `forkRate`: the share of `processed` transactions whose fork is abandoned.
 *
 * Each URL has these:
 *
 * - `lagSlots`, `lagRate`: that share of calls (default: all) reaches a replica which is so many slots behind. It has
 *   neither the newer blockhashes nor the newer transactions, but its accounts are current;
 * - `indexLagMs`: the node is current, but its history lacks the newest transactions;
 * - `historyMs`: older transactions are pruned;
 * - `hasV1`: the newest transaction of every address is one of version 1.
 */
export async function startRoughSolana(network, clock, random, chainFaults) {
  const local = await openLocalSolana(scratchFolder(), randomBytes(32).toString('hex'), clock, network);
  const operatorKey = base58(randomBytes(32));
  const { address: operator } = await solanaSigner(operatorKey);
  const mutex = new Mutex();
  const processed = new Map();
  /** The transaction that each made-up one of version 1 follows. */
  const followed = new Map();
  let floor = 0;

  async function node(method, ...params) {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    const { result, error } = await (await fetch(local.rpcUrl, { method: 'POST', body })).json();
    if (error) throw new RpcError(error.code, error.message, error.data);
    return result;
  }

  async function confirmDue() {
    for (const [signature, { wire, at }] of processed) {
      if (clock.now() < at + (chainFaults.confirmMs ?? 0)) continue;
      processed.delete(signature);
      if (random() < (chainFaults.forkRate ?? 0)) continue;
      await node('sendTransaction', wire, { encoding: 'base64', skipPreflight: true });
    }
  }

  const lifetime = () => slotsIn(chainFaults.blockhashMs ?? 60_000);
  const knows = (blockhash, slot) => slotOf(blockhash) <= slot && slot <= slotOf(blockhash) + lifetime();

  async function simulate(wire, options, slot) {
    const isKnown = knows(decodeTransaction(wire).message.lifetimeToken, slot);
    return isKnown ? (await node('simulateTransaction', wire, options)).value : NOT_FOUND;
  }

  async function send(wire, { skipPreflight }, slot) {
    const { transaction, message } = decodeTransaction(wire);
    const trial = skipPreflight ? null : await simulate(wire, { encoding: 'base64', sigVerify: true }, slot);
    if (trial?.err) {
      const why = trial === NOT_FOUND ? 'Blockhash not found' : JSON.stringify(trial.err);
      throw new RpcError(-32_002, `Transaction simulation failed: ${why}`, trial);
    }
    const signature = getSignatureFromTransaction(transaction);
    const isDropped = random() < (chainFaults.dropRate ?? 0) || priceOf(message) < (chainFaults.leastPrice ?? 0);
    const isLive = knows(message.lifetimeToken, slotsIn(clock.now()));
    if (isLive && !isDropped && !processed.has(signature)) processed.set(signature, { wire, at: clock.now() });
    await confirmDue();
    return signature;
  }

  async function readV1(signature, { maxSupportedTransactionVersion = -1 }) {
    if (maxSupportedTransactionVersion < 1) {
      const advice =
        'Please try the request again with the following configuration parameter: "maxSupportedTransactionVersion": 1';
      throw new RpcError(-32_015, `Transaction version (1) is not supported by the requesting client. ${advice}`);
    }
    const { meta, ...rest } = await node('getTransaction', followed.get(signature), { encoding: 'base64' });
    // Only the first byte and the size are those of a real one. It moves no token.
    const wire = Buffer.concat([Buffer.of(0x81), Buffer.alloc(2000, 1)]).toString('base64');
    const unchanged = { ...meta, preTokenBalances: meta.postTokenBalances };
    return { ...rest, version: 1, meta: unchanged, transaction: [wire, 'base64'] };
  }

  function withV1(entries) {
    if (entries.length === 0) return entries;
    const signature = base58(Buffer.from(getBase58Encoder().encode(entries[0].signature)).reverse());
    followed.set(signature, entries[0].signature);
    return [{ ...entries[0], signature, memo: null }, ...entries];
  }

  async function answer(method, params, faults) {
    const { lagSlots = 0, lagRate = 1, indexLagMs = 0, historyMs = clock.now(), hasV1 } = faults;
    const slot = Math.max(floor, (await node('getSlot')) - (random() < lagRate ? lagSlots : 0));
    const first = Math.max(0, slot - slotsIn(historyMs));
    const has = (entry) => entry && entry.slot >= first && entry.slot <= slot - slotsIn(indexLagMs);
    const inContext = (value) => ({ context: { slot }, value });
    const atLevel = (asked) => slot - (asked?.commitment === 'finalized' ? slotsIn(chainFaults.finalityMs ?? 0) : 0);
    const [subject, options = {}] = params;
    if ((options.minContextSlot ?? subject?.minContextSlot) > slot) {
      throw new RpcError(-32_016, 'Minimum context slot has not been reached', { contextSlot: slot });
    }
    const methods = {
      getSlot: () => slot,
      getBlockHeight: () => slot,
      getEpochInfo: () => ({ absoluteSlot: atLevel(subject), blockHeight: atLevel(subject) }),
      getFirstAvailableBlock: () => first,
      getLatestBlockhash: () =>
        inContext({ blockhash: blockhashAt(BigInt(slot)), lastValidBlockHeight: slot + lifetime() }),
      getRecentPrioritizationFees: () => [
        { slot, prioritizationFee: chainFaults.quotedPrice ?? chainFaults.leastPrice ?? 0 },
      ],
      isBlockhashValid: () => inContext(knows(subject, atLevel(options))),
      simulateTransaction: async () => inContext(await simulate(subject, options, slot)),
      sendTransaction: () => send(subject, options, slot),
      async getSignatureStatuses() {
        const early = { slot, confirmations: 0, err: null, confirmationStatus: 'processed' };
        const { value } = await node(method, ...params);
        return inContext(value.map((status, at) => (has(status) ? status : processed.has(subject[at]) ? early : null)));
      },
      async getSignaturesForAddress() {
        // The limit counts only what this node has.
        const { before, limit = 1000 } = options;
        const all = (await node(method, subject)).filter(has);
        const listed = hasV1 ? withV1(all) : all;
        const start = listed.findIndex(({ signature }) => signature === before) + 1;
        return listed.slice(start, start + limit);
      },
      async getTransaction() {
        if (followed.has(subject)) return readV1(subject, options);
        const found = await node(method, ...params);
        return has(found) ? found : null;
      },
    };
    return methods[method] ? methods[method]() : node(method, ...params);
  }

  const look = (work) => mutex.run(() => confirmDue().then(work));
  const setGas = (sol) =>
    local.ledger.setAccount(operator, {
      lamports: BigInt(Math.round(sol * 1e9)),
      data: new Uint8Array(),
      owner: SYSTEM_PROGRAM,
    });
  const usdc = network.tokens[0].asset;

  setGas('10');
  return {
    operatorKey,
    answer: (method, params, faults) => look(() => answer(method, params, faults)),
    give: (address, amount, asset = usdc) =>
      look(async () => {
        await local.chain.canReceive(address, asset, { open: true });
        if (amount > 0) await local.mint(address, asset, BigInt(amount));
        floor = await node('getSlot');
      }),
    balanceOf: async (address, asset = usdc) => Number(await look(() => local.chain.balanceOf(address, asset))),
    /** Sets the SOL of the operator. */
    setGas,
    ledger: local.ledger,
    close: local.close,
  };
}
