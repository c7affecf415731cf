import { keccak256, parseGwei, parseTransaction, recoverTransactionAddress, toHex, zeroHash } from 'viem';
import { RpcError } from '../../../src/commerce/local/rpc-server.ts';

const BASE_FEE_GWEI = '0.005';
const TIP_GWEI = '0.001';
/** An instant chain still makes an empty block this often, so that its time moves. */
const IDLE_BLOCK_MS = 2000;

const refuse = (message) => new RpcError(-32_000, message);

/**
 * A sequencer and its pool in front of anvil, in geth's words. Blocks are made when someone looks, so a test's clock
 * decides how many there are. It reads these faults:
 *
 * - `blockMs`: the time between blocks (default: a block for each transaction, at once);
 * - `baseFeeGwei`, `tipGwei`: what a transaction must offer to be included. One that offers less waits in the pool;
 * - `dropRate`: the share of transactions that are accepted and then forgotten;
 * - `reorgRate`: the share of blocks with transactions that are replaced, which puts those back in the pool.
 */
export class EvmBlocks {
  head = 0;
  /** No reorganisation or lagging replica goes behind this block, which holds a test's own last change. */
  floor = 0;
  /** By sender and nonce. */
  pool = new Map();
  #mined = [];
  #headMs;
  #anvil;
  #clock;
  #random;
  #faults;

  constructor(anvil, clock, random, faults) {
    [this.#anvil, this.#clock, this.#random, this.#faults] = [anvil, clock, random, faults];
    this.#headMs = clock.now();
  }

  get baseFee() {
    return parseGwei(this.#faults.baseFeeGwei ?? BASE_FEE_GWEI);
  }

  get tip() {
    return parseGwei(this.#faults.tipGwei ?? TIP_GWEI);
  }

  async countOf(sender) {
    return Number(await this.#anvil.call('eth_getTransactionCount', [sender, 'latest']));
  }

  async accept(raw) {
    const sender = await recoverTransactionAddress({ serializedTransaction: raw });
    const { nonce = 0, gas, maxFeePerGas = 0n, maxPriorityFeePerGas: tip = 0n } = parseTransaction(raw);
    const [hash, key, count] = [keccak256(raw), `${sender}/${nonce}`, await this.countOf(sender)];
    const rival = this.pool.get(key);
    if (rival?.hash === hash) throw refuse('already known');
    if (nonce < count) throw refuse(`nonce too low: next nonce ${count}, tx nonce ${nonce}`);
    const balance = BigInt(await this.#anvil.call('eth_getBalance', [sender, 'latest']));
    if (balance < gas * maxFeePerGas) {
      throw refuse(`insufficient funds for gas * price + value: have ${balance} want ${gas * maxFeePerGas}`);
    }
    if (rival && (maxFeePerGas * 10n < rival.maxFeePerGas * 11n || tip * 10n < rival.tip * 11n)) {
      throw refuse('replacement transaction underpriced');
    }
    if (this.#random() < (this.#faults.dropRate ?? 0)) return hash;
    this.pool.set(key, { key, raw, hash, sender, nonce, maxFeePerGas, tip });
    if (!this.#faults.blockMs) await this.seal();
    return hash;
  }

  async #listReady() {
    const ready = [];
    for (const sender of new Set([...this.pool.values()].map((entry) => entry.sender))) {
      for (let nonce = await this.countOf(sender); ; nonce++) {
        const entry = this.pool.get(`${sender}/${nonce}`);
        if (!entry || entry.tip < this.tip || entry.maxFeePerGas < this.baseFee + this.tip) break;
        ready.push(entry);
      }
    }
    return ready;
  }

  async #mine(entries, atMs) {
    await this.#anvil.call('anvil_setNextBlockBaseFeePerGas', [toHex(this.baseFee)]);
    for (const { raw } of entries) {
      // Anvil refuses one whose sender can no longer pay, and a real pool drops it too.
      await this.#anvil.call('eth_sendRawTransaction', [raw]).catch((error) => {
        if (!(error instanceof RpcError)) throw error;
      });
    }
    await this.#anvil.call('evm_mine', [Math.floor(atMs / 1000)]);
  }

  /** Makes one block, of all that is ready unless `entries` are given. */
  async seal(atMs = this.#clock.now(), entries?) {
    const included = entries ?? (await this.#listReady());
    this.#headMs = Math.max(this.#headMs, atMs);
    await this.#mine(included, this.#headMs);
    for (const { key } of included) this.pool.delete(key);
    this.#mined = [...this.#mined.slice(-7), included];
    this.head++;
  }

  async catchUp() {
    const { blockMs, reorgRate = 0 } = this.#faults;
    if (!blockMs && this.#clock.now() - this.#headMs >= IDLE_BLOCK_MS) await this.seal();
    while (blockMs && this.#clock.now() - this.#headMs >= blockMs) {
      if (this.#mined.at(-1)?.length > 0 && this.#random() < reorgRate) await this.reorganise(1);
      await this.seal(this.#headMs + blockMs);
    }
  }

  /** Replaces the last blocks with empty ones. Their transactions go back to the pool, unless `isLost`. */
  async reorganise(wanted, isLost = false) {
    const depth = Math.min(wanted, this.#mined.length, this.head - this.floor);
    if (depth === 0) return;
    await this.#anvil.call('anvil_rollback', [depth]);
    this.head -= depth;
    for (const entry of this.#mined.splice(-depth).flat()) if (!isLost) this.pool.set(entry.key, entry);
    for (let made = 0; made < depth; made++) await this.seal(this.#headMs, []);
  }

  /** Returns the receipt that Base gives for a transaction whose block is still being built. */
  async preconfirm(hash) {
    const ready = await this.#listReady();
    if (!ready.some((entry) => entry.hash === hash)) return null;
    const snapshot = await this.#anvil.call('evm_snapshot', []);
    await this.#mine(ready, this.#headMs);
    const receipt = await this.#anvil.call('eth_getTransactionReceipt', [hash]);
    await this.#anvil.call('evm_revert', [snapshot]);
    return receipt && { ...receipt, blockHash: zeroHash };
  }
}
