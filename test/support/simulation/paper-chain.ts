import { AgentComputerError } from '../../../src/base/errors.ts';

const NETWORK = 'paper:1';

/** A chain in memory, with x402's guarantee that an authorization moves money at most once, and every fault besides. */
export class PaperChain {
  /** By payment id. */
  transfers = new Map();
  balances = new Map();
  changed = false;
  #world;
  #serial = 0;

  constructor(world) {
    this.#world = world;
  }

  sign(payer, accepted) {
    const validBefore = this.#world.scheduler.now + accepted.maxTimeoutSeconds * 1000;
    return { x402Version: 2, accepted, payload: { id: `pay${this.#serial++}`, payer, validBefore } };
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
    // Transfers of the same moment share a transaction, as under a facilitator that batches.
    const transaction = `tx${this.#world.scheduler.now}`;
    this.balances.set(payer, this.balances.get(payer) - amount);
    this.transfers.set(id, { id, payer, amount, transaction });
    this.changed = true;
    return { state: 'settled', transaction };
  }

  #send(payment) {
    const { dice, scheduler, faulty, count } = this.#world;
    if (!faulty(0.25)) return this.#land(payment);
    const fault = dice.pick(['lost request', 'lost reply', 'slow', 'slow', 'refusal', 'false refusal']);
    count(`settlement: ${fault}`);
    if (fault === 'lost reply') this.#land(payment);
    if (fault === 'slow' || fault === 'false refusal') {
      const delay = scheduler.clockOf(this).sleep(dice.pick([1000, 4000, 30_000, 119_000, 125_000]));
      delay.then(() => this.#land(payment));
    }
    return { state: fault.endsWith('refusal') ? 'refused' : 'unknown', reason: fault, insufficientFunds: false };
  }

  #lookUp({ payload }) {
    const transfer = this.transfers.get(payload.id);
    if (transfer) return { state: 'settled', transaction: transfer.transaction };
    return { state: this.#world.scheduler.now >= payload.validBefore ? 'dead' : 'open' };
  }

  /** The `Chain` that one server process sees. */
  viewOf(owner) {
    const { scheduler, faulty } = this.#world;
    const ask = (answer) =>
      scheduler.step(owner, () => {
        if (faulty(0.02)) throw new AgentComputerError('chain_unavailable', 'The node is down.');
        return answer();
      });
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
      status: async () => ({ obstacle: null, feeUsd: 0n, gas: null }),
      position: async () => '0',
      sign: async (secret, accepted) => this.sign(secret, accepted),
      read: ({ payload }) => ({ id: payload.id, payer: payload.payer, expiresAt: payload.validBefore }),
      balanceOf: (address) => ask(() => BigInt(this.balances.get(address))),
      verify: (payment) => ask(() => this.#refusal(payment)),
      lookUp: (payment) => ask(() => this.#lookUp(payment)),
      send: (payment) => scheduler.step(owner, () => this.#send(payment)),
    };
  }
}
