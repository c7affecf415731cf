import { randomUUID } from 'node:crypto';
import { toDecimal } from '../../base/amounts.ts';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import type { TrialPayment } from '../../protocol/money.ts';
import type { Listing } from '../billing.ts';
import type { Chain } from '../chains/chain.ts';
import type { CommerceContext } from '../context.ts';
import { resolvePayTo } from '../offers.ts';
import { ensureWalletAddress, signPayload } from '../wallet-keys.ts';
import { withdraw } from '../withdrawals.ts';

/** This is a tenth of a cent, which is the least that hosted facilitators settle. */
const AMOUNT = 1000n;
const PATIENCE_MS = 45_000;
const RETRY_MS = 1000;

async function tryChain(
  context: CommerceContext,
  chain: Chain,
  ownerId: string,
  listing: Listing,
): Promise<TrialPayment> {
  const { clock } = context;
  const { network, family } = chain;
  const asset = chain.tokens.find(({ symbol }) => symbol === 'USDC')?.asset ?? '';
  const steps: TrialPayment['steps'] = [];
  const terms = { network, asset, payer: '', payTo: '', amount: String(AMOUNT) };
  let transaction = '';

  /** Asks again until there is an answer, since a block takes time to come and to reach every replica of a node. */
  async function waitFor<Answer>(ask: () => Promise<Answer | null>, failure: string): Promise<Answer> {
    for (const deadline = clock.now() + PATIENCE_MS; clock.now() < deadline; await clock.sleep(RETRY_MS)) {
      const answer = await ask();
      if (answer) return answer;
    }
    throw new Error(`${failure} after ${PATIENCE_MS / 1000} s.`);
  }

  const plan: Record<string, () => Promise<string | { warning: string }>> = {
    async settings() {
      const { faults, troubles } = await chain.check();
      const { obstacle, gas } = await chain.status();
      // Gas is the next step's subject, and one node that is down does not matter while another answers.
      const problems = [...faults, ...troubles.filter((trouble) => trouble !== gas?.warning)].join(' ');
      if (faults.length > 0 || (problems && obstacle && obstacle.cause !== 'out_of_gas')) throw new Error(problems);
      if (problems) return { warning: problems };
      return 'the node is on this network, and the token is as expected';
    },
    async fees() {
      const { obstacle, gas } = await chain.status();
      if (obstacle) throw new Error([obstacle.message, gas?.warning].filter(Boolean).join(' '));
      if (gas?.warning) return { warning: gas.warning };
      if (!gas) return 'the facilitator pays them';
      return `${gas.address} has ${gas.balance} ${gas.symbol}, for ${gas.paymentsLeft} payments`;
    },
    async payee() {
      terms.payTo = await resolvePayTo(context, chain, listing);
      if (await chain.canReceive(terms.payTo, asset, { open: listing.payTo[family] === undefined })) return terms.payTo;
      throw new Error(`${terms.payTo} cannot receive USDC. Give --${family}-pay-to an address that can.`);
    },
    async payer() {
      terms.payer = await ensureWalletAddress(context, ownerId, chain);
      const balance = await chain.balanceOf(terms.payer, asset);
      if (balance >= AMOUNT) return `the owner's wallet ${terms.payer} has ${toDecimal(balance)} test USDC`;
      throw new Error(
        `Send test USDC to the owner's wallet ${terms.payer}, as from https://faucet.circle.com, and try again.`,
      );
    },
    async verify() {
      const refusal = await chain.verify(await signPayload(context, ownerId, terms));
      if (refusal) throw new Error(`A signed payment was refused: ${refusal.reason}`);
      return `a signed payment of ${toDecimal(AMOUNT)} is valid`;
    },
    async settle() {
      const [key, began] = [`trial-${randomUUID()}`, clock.now()];
      transaction = await waitFor(async () => {
        const sent = await withdraw(context, ownerId, key, { to: terms.payTo, asset: 'USDC', amount: terms.amount });
        if (sent.state === 'failed') throw new Error(`The payment failed: ${sent.reason}`);
        return sent.transaction;
      }, 'The payment is not confirmed');
      return `${transaction}, in ${((clock.now() - began) / 1000).toFixed(1)} s`;
    },
    async 'on chain'() {
      await waitFor(() => chain.countTransfers(transaction, terms), 'The node does not show the transfer');
      return 'the node shows the transfer';
    },
  };

  for (const [name, step] of Object.entries(plan)) {
    try {
      const note = await step();
      steps.push(
        typeof note === 'string' ? { name, state: 'ok', note } : { name, state: 'warning', note: note.warning },
      );
    } catch (error) {
      steps.push({ name, state: 'failed', note: messageOf(error) });
      break;
    }
  }
  return { network, steps };
}

/** Makes the smallest payment on each test network, from the owner's wallet. The books have it as a withdrawal. */
export function tryPayments(context: CommerceContext, ownerId: string, listing: Listing): Promise<TrialPayment[]> {
  if (context.chains.length === 0)
    throw new AgentComputerError('conflict', 'This server takes no money: it runs with --price 0.');
  if (!context.testMoney) {
    const message =
      'A trial payment is never made with real money. Use --evm-network base-sepolia or --solana-network devnet.';
    throw new AgentComputerError('conflict', message);
  }
  return Promise.all(context.chains.map((chain) => tryChain(context, chain, ownerId, listing)));
}
