import { randomBytes, randomUUID } from 'node:crypto';
import { generateKeyPairSigner, getBase58Decoder } from '@solana/kit';
import { x402Client } from '@x402/core/client';
import { encodePaymentSignatureHeader } from '@x402/core/http';
import { ExactEvmScheme } from '@x402/evm/exact/client';
import { wrapFetchWithPayment } from '@x402/fetch';
import { ExactSvmScheme } from '@x402/svm/exact/client';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { afterAll } from 'vitest';
import { systemClock } from '../../src/base/clock.ts';
import { EVM_NETWORKS, LOCAL_EVM, LOCAL_SOLANA, SOLANA_NETWORKS, THREE } from '../../src/commerce/chains/networks.ts';
import { openCommerce } from '../../src/commerce/index.ts';
import { findAnvil } from '../../src/commerce/local/anvil.ts';
import { openLocalEvm } from '../../src/commerce/local/local-evm.ts';
import { openLocalSolana } from '../../src/commerce/local/local-solana.ts';
import { Sealer } from '../../src/guard/sealer.ts';
import { skipWithout } from './programs.ts';
import { scratchFolder } from './scratch.ts';

export const noChains = skipWithout('anvil', findAnvil());

const closers = [];

afterAll(() => Promise.all(closers.splice(0).map((close) => close())));

/** A clock that a test can put forward. */
export function movableClock() {
  let offsetMs = 0;
  return { ...systemClock, now: () => Date.now() + offsetMs, skip: (ms) => (offsetMs += ms) };
}

/** Both chains on loopback, under the ids of the test networks or of the main ones, with fresh keys. */
export async function startChains({ clock = systemClock, mainnet = false } = {}) {
  const seed = randomBytes(32);
  const folder = scratchFolder();
  const [evm, solana] = await Promise.all([
    openLocalEvm(folder, seed.toString('hex'), clock, mainnet ? EVM_NETWORKS.base : LOCAL_EVM),
    openLocalSolana(folder, seed.toString('hex'), clock, mainnet ? SOLANA_NETWORKS.mainnet : LOCAL_SOLANA),
  ]);
  closers.push(evm.close, solana.close);
  const extend = (local, network, operatorKey) => ({
    ...local,
    settings: { network, rpcUrls: [local.rpcUrl], operatorKey },
    balanceOf: async (address, asset = local.chain.tokens[0].asset) =>
      Number(await local.chain.balanceOf(address, asset)),
    async give(address, amount, asset = local.chain.tokens[0].asset) {
      await local.chain.canReceive(address, asset, { open: true });
      if (amount > 0) await local.mint(address, asset, BigInt(amount));
    },
  });
  return {
    evm: extend(evm, mainnet ? 'base' : 'base-sepolia', `0x${seed.toString('hex')}`),
    solana: extend(solana, mainnet ? 'mainnet' : 'devnet', getBase58Decoder().decode(seed)),
  };
}

/** Commerce alone, closed when the test file ends. */
export async function newCommerce(db, chains, options = {}) {
  const settings = { db, chains, sealer: new Sealer(randomBytes(32)), dataDir: scratchFolder(), minuteMs: 60_000 };
  const commerce = await openCommerce({ ...settings, ...options });
  closers.push(commerce.close);
  return commerce;
}

/** An unmodified x402 client with a fresh key and one scheme. `solanaRpcUrl` keeps it off the public network. */
export async function stockPayer(family, solanaRpcUrl, symbol = 'USDC', signer?) {
  signer ??= family === 'evm' ? privateKeyToAccount(generatePrivateKey()) : await generateKeyPairSigner();
  const scheme = family === 'evm' ? new ExactEvmScheme(signer) : new ExactSvmScheme(signer, { rpcUrl: solanaRpcUrl });
  const three = {
    spendControls: { allowedAssets: [{ network: 'solana:*', asset: THREE.asset }] },
    policies: [(_version, offers) => offers.filter((offer) => offer.asset === THREE.asset)],
  };
  const client = x402Client.fromConfig({
    schemes: [{ network: family === 'evm' ? 'eip155:*' : 'solana:*', client: scheme }],
    ...(symbol === 'THREE' && three),
  });
  return {
    address: signer.address,
    signer,
    client,
    fetch: wrapFetchWithPayment(fetch, client),
    sign: async (challenge) => encodePaymentSignatureHeader(await client.createPaymentPayload(challenge)),
  };
}

export const PRICE = 20_000;
export const THREE_PRICE = 5_000_000;

/** A new agent on sale, and short ways to buy from it. */
export function shopOf({ billing }, listing = {}) {
  const agent = { agentId: randomUUID(), price: { usd: '0.02', three: '5' }, payTo: {}, ...listing };
  const order = (source, terms) => ({ listing: agent, accountId: null, prepayMinutes: 1, source, ...terms });
  const x402 = (header, terms) => order({ kind: 'x402', header, resourceUrl: 'http://shop.test/hire' }, terms);
  const challenge = async (terms) =>
    (await billing.verify(x402(undefined, terms)).catch((error) => error)).detail.challenge;

  async function reserve(whole) {
    const id = `ses_${randomUUID()}`;
    const events = [];
    const bill = await (await billing.verify(whole)).reserve(id, (event) => events.push(event));
    const close = (refundLastMinute = false) => billing.closeBill(id, { refundLastMinute });
    return Object.assign(bill, { id, events, close, states: () => events.map((event) => event.state) });
  }

  return {
    listing: agent,
    challenge,
    verify: (header, terms) => billing.verify(x402(header, terms)),
    withHeader: (header, terms) => reserve(x402(header, terms)),
    withPayer: async (payer, terms) => reserve(x402(await payer.sign(await challenge(terms)), terms)),
    withWallet: (ownerId, terms) => reserve(order({ kind: 'wallet', ownerId }, { accountId: ownerId, ...terms })),
  };
}

/** Signs for a later minute, as a client does on its 402. */
export async function signMinute(bill, payer, index, beginsAt = Date.now()) {
  const refusal = await bill.pay(index, beginsAt, undefined, 'http://shop.test/minute').catch((error) => error);
  return payer.sign(refusal.detail.challenge);
}
