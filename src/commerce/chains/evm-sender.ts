import { type Hex, keccak256, type LocalAccount } from 'viem';
import { ignoreError } from '../../base/ignored-errors.ts';
import { Mutex } from '../../base/mutex.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import { cached } from './cached.ts';
import type { Bid, EvmFees } from './evm-fees.ts';
import { type Call, EMPTY_GAS, isCancellation, OVERDUE_MS, planRepair, WATCH_MS } from './evm-repair.ts';
import { type EvmRpc, type Receipt, readSealedReceipt, receiptPauseMs } from './evm-rpc.ts';
import type { Outbox, Outgoing } from './outbox.ts';
import { catchAnswer } from './rpc-request.ts';
import { awaitConfirmation, countPatiently } from './settler.ts';
import { chainUnavailable } from './unavailable.ts';

/** Each attempt is lost only to another node or program that took the same nonce. */
const MAX_NONCE_ATTEMPTS = 50;
const REPAIR_EVERY_MS = 3000;
const WATCH_EVERY_MS = 15_000;
const REPAIRS_AT_ONCE = 64;
/** A purpose that is not kept for good is remembered for this long after its transaction has landed. */
const KEEP_MS = 600_000;
/** A nonce that is spent, with no receipt of ours after this many looks, was spent by another program. */
const LOOKS_UNTIL_LOST = 4;

export type Order = Pick<Outgoing, 'purpose' | 'isKept' | 'maxCost' | 'expiresAt'> & { call: Call; bid: Bid };

export type Fate =
  | { state: 'landed'; receipt: Receipt }
  | { state: 'waiting'; hash: Hex | undefined }
  /** A `cancelled` transaction can never land. A `lost` one may have landed, where the node does not show it. */
  | { state: 'cancelled' | 'lost' };

export interface SenderOptions {
  rpc: EvmRpc;
  chainId: number;
  account: LocalAccount;
  fees: EvmFees;
  outbox: Outbox;
  /** Returns the error to throw when a node says that the key cannot pay. */
  onNoGas(): Error;
}

/** Sends the operator's transactions under nonces of its own, and sees each nonce through. */
export class EvmSender {
  readonly #options: SenderOptions;
  readonly #mutex = new Mutex();
  readonly #repairs: (maxAgeMs: number) => Promise<void>;
  /** The first nonce that the chain has not passed, as far as is known. */
  #passed: number | undefined;

  constructor(options: SenderOptions) {
    this.#options = options;
    this.#repairs = cached(options.rpc.clock, () => this.#repair());
  }

  find(purpose: string): Promise<Outgoing | undefined> {
    return this.#options.outbox.find(purpose);
  }

  /** Reads the sealed count. Base's `pending` one leaves out its pool, so it would say no more. */
  async readCount(): Promise<number> {
    const { rpc, account } = this.#options;
    this.#passed = await rpc.client.getTransactionCount({ address: account.address });
    return this.#passed;
  }

  /** Gives the order a nonce and broadcasts it, unless another with its purpose came first. */
  async submit(order: Order): Promise<Outgoing> {
    const { rpc, outbox, onNoGas } = this.#options;
    for (let attempts = 0; attempts < MAX_NONCE_ATTEMPTS; attempts++) {
      const { outgoing, isNew } = await this.#mutex.run(() => this.#reserve(order));
      if (!outgoing) continue;
      if (!isNew) return outgoing;
      // If no node answers, the transaction may be out all the same, and a repair broadcasts it again.
      const sending = rpc.nodes.call('eth_sendRawTransaction', outgoing.versions).then(() => undefined, catchAnswer);
      const rejection = await sending.catch(ignoreError('broadcasting a transaction'));
      if (rejection && /insufficient funds/i.test(rejection.message)) throw onNoGas();
      if (!rejection || rejection.isRepeat || !/nonce too low|replacement/i.test(rejection.message)) return outgoing;
      if (/nonce too low/i.test(rejection.message) && (await this.#hasLanded(outgoing))) return outgoing;
      // Another program has used the key. This transaction was taken by no node, so it can move to a later nonce.
      if (!(await outbox.change(outgoing, { purpose: null, isKept: false, versions: [] }))) return outgoing;
      await this.readCount();
    }
    throw chainUnavailable(`Another program keeps using the operator key's nonces on ${nameNetwork(rpc.network)}.`);
  }

  /** Waits a while for the nonce to be spent, and repairs it meanwhile. */
  async confirm(sent: Outgoing): Promise<Fate> {
    const { rpc, outbox } = this.#options;
    let outgoing = sent;
    let misses = 0;
    const fate = await awaitConfirmation(rpc, receiptPauseMs, async (): Promise<Fate | undefined> => {
      if (!outgoing.isLanded && rpc.clock.now() - outgoing.changedAt >= OVERDUE_MS) {
        await this.#repairs(REPAIR_EVERY_MS).catch(ignoreError('repairing nonces'));
        const [stored] = await outbox.listFrom(sent.nonce, 1);
        if (stored?.nonce === sent.nonce) outgoing = stored;
      }
      const isSpent = sent.nonce < (this.#passed ?? 0);
      // An earlier version is looked for only once the nonce is spent, to save calls.
      for (const raw of isSpent ? outgoing.versions.toReversed() : outgoing.versions.slice(-1)) {
        const receipt = await readSealedReceipt(rpc, keccak256(raw));
        if (receipt) return this.#land(outgoing, raw, receipt);
      }
      return isSpent && ++misses >= LOOKS_UNTIL_LOST ? { state: 'lost' } : undefined;
    });
    const raw = outgoing.versions.findLast((version) => !isCancellation(version));
    return fate ?? { state: 'waiting', hash: raw && keccak256(raw) };
  }

  /** Frees a purpose to be sent under another nonce, unless another caller has sent it again already. */
  async release({ purpose, nonce }: Outgoing): Promise<void> {
    const stored = purpose === null ? undefined : await this.find(purpose);
    if (stored?.nonce === nonce) await this.#options.outbox.change(stored, { purpose: null, isKept: false });
  }

  /** Repairs what nobody is waiting for, and what a reorganisation took back. It asks no node while all is quiet. */
  async upkeep(): Promise<void> {
    const { rpc, outbox } = this.#options;
    const newest = await outbox.newest();
    if (!newest) return;
    const isOpen = newest.nonce >= (this.#passed ?? 0);
    if (isOpen || rpc.clock.now() - newest.changedAt < WATCH_MS) {
      await this.#repairs(isOpen && !newest.isLanded ? OVERDUE_MS : WATCH_EVERY_MS);
    }
  }

  /** A provider's gateway may repeat a call by itself, and then reports that our own transaction has taken the nonce. */
  async #hasLanded({ versions: [raw = '0x'] }: Outgoing): Promise<boolean> {
    const { rpc } = this.#options;
    const count = async (): Promise<number> =>
      Number(!!(await rpc.client.request({ method: 'eth_getTransactionReceipt', params: [keccak256(raw)] })));
    return (await countPatiently(rpc, count)) > 0;
  }

  #sign(nonce: number, call: Call, bid: Bid): Promise<Hex> {
    const { account, chainId } = this.#options;
    return account.signTransaction({ chainId, nonce, ...call, ...bid });
  }

  async #reserve({ call, bid, ...terms }: Order): Promise<{ outgoing: Outgoing | undefined; isNew: boolean }> {
    const { rpc, outbox } = this.#options;
    const passed = this.#passed ?? (await this.readCount());
    const nonce = Math.max(passed, ((await outbox.newest())?.nonce ?? -1) + 1);
    const versions = [await this.#sign(nonce, call, bid)];
    const outgoing = {
      ...terms,
      nonce,
      versions,
      changedAt: rpc.clock.now(),
      isLanded: false,
      receipt: null,
      revision: 0,
    };
    if (await outbox.add(outgoing)) return { outgoing, isNew: true };
    return { outgoing: terms.purpose === null ? undefined : await outbox.find(terms.purpose), isNew: false };
  }

  async #land(outgoing: Outgoing, raw: Hex, receipt: Receipt): Promise<Fate> {
    const { rpc, outbox, fees } = this.#options;
    this.#passed = Math.max(this.#passed ?? 0, outgoing.nonce + 1);
    const versions = [...outgoing.versions.filter((version) => version !== raw), raw];
    const { hash, logs, isSuccess } = receipt;
    const kept = outgoing.isKept && isSuccess && !isCancellation(raw) ? { hash, logs } : null;
    const landing = { versions, isLanded: true, receipt: kept, changedAt: rpc.clock.now() };
    // A repair may have changed the row meanwhile, and the version that landed must be its last.
    if (!outgoing.isLanded && !(await outbox.change(outgoing, landing))) {
      const [stored] = await outbox.listFrom(outgoing.nonce, 1);
      if (stored?.nonce === outgoing.nonce) await outbox.change(stored, landing);
    }
    if (isCancellation(raw)) return { state: 'cancelled' };
    fees.l1Fee = receipt.l1Fee;
    fees.paid.set(hash, receipt.fee);
    return { state: 'landed', receipt };
  }

  async #repair(): Promise<void> {
    const { rpc, outbox, fees } = this.#options;
    const passed = await this.readCount();
    const newest = (await outbox.newest())?.nonce ?? -1;
    // The newest row stays, because the next nonce follows from it.
    await outbox.prune(Math.min(passed, newest), rpc.clock.now() - KEEP_MS);
    const open = await outbox.listFrom(passed, REPAIRS_AT_ONCE * 4);
    if (open.every(({ changedAt }) => rpc.clock.now() - changedAt < OVERDUE_MS)) return;
    const market = await fees.read(REPAIR_EVERY_MS);
    for (let nonce = passed; nonce <= newest && nonce < passed + REPAIRS_AT_ONCE; nonce++) {
      const known = open.find((outgoing) => outgoing.nonce === nonce);
      const gap = { nonce, purpose: null, versions: [], maxCost: 0n, expiresAt: 0, changedAt: 0 };
      const stuck = known ?? { ...gap, isLanded: false, isKept: false, receipt: null, revision: 0 };
      const behind = open.filter((outgoing) => outgoing.nonce > nonce);
      const repair = planRepair(stuck, behind, nonce === passed, market, rpc.clock.now());
      // The new revision keeps a `submit` that is still under way from moving this transaction to another nonce.
      if (repair.action === 'repeat' && (await outbox.change(stuck, {}))) await this.#broadcast(repair.raw);
      if (repair.action === 'wait' || repair.action === 'repeat') continue;
      const empty = { to: this.#options.account.address, data: '0x', gas: EMPTY_GAS } as const;
      const raw = await this.#sign(nonce, repair.action === 'raise' ? repair.call : empty, repair.bid);
      const changes = { versions: [...stuck.versions, raw], changedAt: rpc.clock.now(), isLanded: false };
      if (await (known ? outbox.change(known, changes) : outbox.add({ ...stuck, ...changes })))
        await this.#broadcast(raw);
    }
  }

  /** A repeat goes to every node, because the first may be the one that drops it. */
  async #broadcast(raw: Hex): Promise<void> {
    const { each } = this.#options.rpc.nodes;
    const sendings = each.map((call) => call('eth_sendRawTransaction', [raw]).catch(catchAnswer));
    await Promise.any(sendings);
  }
}
