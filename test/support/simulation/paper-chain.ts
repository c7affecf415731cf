import { AgentComputerError } from '../../../src/base/errors.ts';

const NETWORK = 'paper:1';
/** With a short expiry, as on Solana, the server takes a payment to last this long. Its true life may be shorter. */
const ESTIMATED_LIFE_MS = 25_000;
const SEND_FAULTS = [
  ...['lost request', 'lost reply', 'slow', 'slow', 'refusal', 'false refusal'],
  ...['dropped', 'dropped for good', 'reorganised'],
];
const OBSTACLES = {
  node: { cause: 'node_down', message: 'The node is down.' },
  gas: { cause: 'out_of_gas', message: "The operator's key has no gas." },
};

/** A chain in memory, with x402's guarantee that an authorization moves money at most once, and every fault besides. */
export class PaperChain {
  /** By payment id. */
  transfers = new Map();
  balances = new Map();
  changed = false;
  #world;
  #serial = 0;
  #blockMs;
  #lagMs;
  #hasShortExpiry;
  #isPruned;
  #outage;
  /** Payments that no block will ever take, however often they are sent. */
  #underpriced = new Set();

  constructor(world) {
    const { dice, scheduler, faulty } = world;
    this.#world = world;
    this.#blockMs = dice.pick([0, 2000, 2000, 12_000]);
    this.#lagMs = faulty(0.45) ? dice.pick([2000, 15_000]) : 0;
    this.#hasShortExpiry = dice.chance(0.3);
    this.#isPruned = faulty(0.05);
    if (!faulty(0.25)) return;
    const from = scheduler.now + dice.pick([1, 1000, 38_000, 50_000, 59_000, 61_000, 110_000]);
    const until = from + dice.pick([15_000, 15_000, 40_000, 150_000, 400_000]);
    this.#outage = { kind: dice.pick(['node', 'node', 'gas']), from, until };
  }

  sign(payer, accepted) {
    const { dice, scheduler } = this.#world;
    const lifeMs = this.#hasShortExpiry ? dice.pick([18_000, 30_000, 30_000]) : accepted.maxTimeoutSeconds * 1000;
    const validBefore = scheduler.now + lifeMs;
    const expiresAt = this.#hasShortExpiry ? scheduler.now + ESTIMATED_LIFE_MS : validBefore;
    return { x402Version: 2, accepted, payload: { id: `pay${this.#serial++}`, payer, validBefore, expiresAt } };
  }

  /** Returns the kind of outage, if there was one `agoMs` ago. */
  #outageAt(agoMs = 0) {
    const { scheduler, faultRate } = this.#world;
    const at = scheduler.now - agoMs;
    return faultRate > 0 && this.#outage?.from <= at && at < this.#outage.until ? this.#outage.kind : undefined;
  }

  #refusal({ payload, accepted }) {
    if (this.transfers.has(payload.id)) return { reason: 'used', insufficientFunds: false };
    if (this.#world.scheduler.now >= payload.validBefore) return { reason: 'expired', insufficientFunds: false };
    const poor = this.balances.get(payload.payer) < Number(accepted.amount);
    return poor ? { reason: 'insufficient', insufficientFunds: true } : null;
  }

  #land(payment) {
    const refusal = this.#refusal(payment);
    if (refusal) return { state: 'refused', ...refusal };
    const { id, payer } = payment.payload;
    const amount = Number(payment.accepted.amount);
    const at = this.#world.scheduler.now;
    // Transfers of the same moment share a transaction, as under a facilitator that batches.
    const transaction = `tx${at}`;
    this.balances.set(payer, this.balances.get(payer) - amount);
    this.transfers.set(id, { id, payer, amount, transaction, at });
    this.changed = true;
    return { state: 'settled', transaction };
  }

  /** The chain goes on whether or not the server that sent the payment is still there. */
  #later(delayMs, act) {
    return this.#world.scheduler.clockOf(this).sleep(delayMs).then(act);
  }

  /** A block takes the payment and is replaced before it counts. Meanwhile the payer's balance reads lower. */
  #reorganise(payment) {
    const { dice } = this.#world;
    if (this.#refusal(payment)) return;
    const { payer } = payment.payload;
    const move = (sign) => this.balances.set(payer, this.balances.get(payer) + sign * Number(payment.accepted.amount));
    const isTakenAgain = dice.chance(0.5);
    move(-1);
    this.#later(4000, () => {
      move(1);
      if (isTakenAgain) this.#land(payment);
    });
  }

  #send(payment) {
    const { dice, faulty, count } = this.#world;
    const { id } = payment.payload;
    const unconfirmed = { state: 'unknown', reason: 'not confirmed', transaction: `sent ${id}` };
    if (this.#outageAt()) return { state: 'unknown', reason: 'outage' };
    if (this.#underpriced.has(id)) return unconfirmed;
    if (!faulty(0.2))
      return this.#blockMs ? this.#later(this.#blockMs, () => this.#land(payment)) : this.#land(payment);
    const fault = dice.pick(SEND_FAULTS);
    count(`settlement: ${fault}`);
    if (fault === 'lost reply') this.#land(payment);
    if (fault === 'dropped for good') this.#underpriced.add(id);
    if (fault === 'reorganised') this.#reorganise(payment);
    if (fault === 'slow' || fault === 'false refusal') {
      this.#later(dice.pick([1000, 4000, 30_000, 119_000, 125_000]), () => this.#land(payment));
    }
    if (fault.endsWith('refusal')) return { state: 'refused', reason: fault, insufficientFunds: false };
    return fault.startsWith('lost') ? { state: 'unknown', reason: fault } : unconfirmed;
  }

  /** A replica that lags judges expiry by its own block, and pruned history hides a transfer whose hash is not given. */
  #lookUp({ payload }, sentTransaction) {
    const { scheduler, faultRate, count } = this.#world;
    const seenUntil = scheduler.now - (faultRate > 0 ? this.#lagMs : 0);
    const transfer = this.transfers.get(payload.id);
    if (!transfer) return { state: seenUntil >= payload.validBefore ? 'dead' : 'open' };
    if (transfer.at > seenUntil) {
      count('look-up: lagging');
      return { state: 'open' };
    }
    if (this.#isPruned && faultRate > 0 && sentTransaction !== `sent ${payload.id}`) {
      count('look-up: pruned');
      throw new AgentComputerError('chain_unavailable', 'The history is pruned.');
    }
    return { state: 'settled', transaction: transfer.transaction };
  }

  /** The `Chain` that one server process sees. */
  viewOf(owner) {
    const { scheduler, faulty, dice } = this.#world;
    async function retrying() {
      if (faulty(0.03)) await scheduler.clockOf(owner).sleep(dice.pick([500, 8000]));
    }
    const ask = async (answer) => {
      await retrying();
      return scheduler.step(owner, () => {
        const isDown = this.#outageAt() === 'node' || faulty(0.02);
        if (isDown) throw new AgentComputerError('chain_unavailable', OBSTACLES.node.message);
        return answer();
      });
    };
    return {
      family: 'evm',
      network: NETWORK,
      tokens: [{ symbol: 'USDC', asset: 'usdc', decimals: 6 }],
      parseAddress: (text) => text,
      newKey: async () => {
        const address = `wallet${this.#serial++}`;
        this.balances.set(address, this.#world.openingBalance());
        return { address, secret: address };
      },
      canReceive: async () => true,
      extra: async () => ({}),
      // The status is cached, so it learns of an outage, and of its end, late.
      status: async () => ({ obstacle: OBSTACLES[this.#outageAt(10_000)] ?? null, feeUsd: 0n, gas: null }),
      position: () => ask(() => '0'),
      sign: async (secret, accepted) => this.sign(secret, accepted),
      read: ({ payload }) => ({ id: payload.id, payer: payload.payer, expiresAt: payload.expiresAt }),
      balanceOf: (address) => ask(() => BigInt(this.balances.get(address))),
      verify: (payment) => ask(() => this.#refusal(payment)),
      lookUp: (payment, _from, sentTransaction) => ask(() => this.#lookUp(payment, sentTransaction)),
      send: async (payment) => {
        // The outcome is wrapped, because a step must not wait for a block, and a crashed owner must hear nothing.
        const [outcome] = await scheduler.step(owner, () => [this.#send(payment)]);
        if (!(outcome instanceof Promise)) return outcome;
        const confirmed = await outcome;
        return scheduler.step(owner, () => confirmed);
      },
    };
  }
}
