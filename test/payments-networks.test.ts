import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { generateKeyPairSigner, getBase58Decoder, getBase58Encoder } from '@solana/kit';
import { getMintEncoder, TOKEN_2022_PROGRAM_ADDRESS } from '@solana-program/token-2022';
import { encodeFunctionData, multicall3Abi, parseAbi, parseSignature } from 'viem';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { multicall3Bytecode } from '../node_modules/viem/_esm/constants/contracts.js';
import { systemClock } from '../src/base/clock.ts';
import { SOLANA_NETWORKS, THREE } from '../src/commerce/chains/networks.ts';
import { startSolanaNode } from '../src/commerce/local/solana-node.ts';
import { Sealer } from '../src/guard/sealer.ts';
import { movableClock, newCommerce, noChains, PRICE, shopOf, startChains, stockPayer } from './support/chains.ts';
import { evmWallet, startFacilitator } from './support/chains-facilitator.ts';
import { newDatabase } from './support/databases.ts';
import { freePort } from './support/loopback.ts';
import { scratchFolder } from './support/scratch.ts';

// Every "public" network here is a local chain on loopback that carries its id.

const EIP3009 = parseAbi([
  'function transferWithAuthorization(address, address, uint256, uint256, uint256, bytes32, uint8, bytes32, bytes32)',
]);
const sealer = new Sealer(randomBytes(32));
let db;

const connect = (networks) => newCommerce(db, { kind: 'public', ...networks }, { sealer });
const remote = ({ settings }, url, token?) => ({ ...settings, operatorKey: undefined, facilitator: { url, token } });
const stateOf = async ({ id }) =>
  (await db.selectFrom('payments').select('state').where('sessionId', '=', id).executeTakeFirst()).state;

async function newCustomer(commerce, chains, family) {
  const local = chains[family];
  const [payer, till] = [
    await stockPayer(family, chains.solana.rpcUrl),
    await stockPayer(family, chains.solana.rpcUrl),
  ];
  await local.give(payer.address, 10 * PRICE);
  await local.give(till.address, 0);
  const shop = shopOf(commerce, { price: { usd: '0.02' }, payTo: { [family]: till.address } });
  return { payer, shop, earned: () => local.balanceOf(till.address) };
}

function transferCall({ payload: { authorization, signature } }) {
  const { from, to, value, validAfter, validBefore, nonce } = authorization;
  const { v, r, s } = parseSignature(signature);
  return encodeFunctionData({ abi: EIP3009, args: [from, to, value, validAfter, validBefore, nonce, v, r, s] });
}

beforeAll(async () => {
  db = await newDatabase();
});

describe.skipIf(noChains)('with the official facilitator behind a URL', () => {
  let chains;
  let facilitator;
  let commerce;

  beforeAll(async () => {
    chains = await startChains();
    facilitator = await startFacilitator(chains, 'a token');
    const [evm, solana] = [chains.evm, chains.solana].map((local) => remote(local, facilitator.url, 'a token'));
    commerce = await connect({ evm, solana });
  });

  afterEach(() => {
    facilitator.onSettle = undefined;
  });

  describe.each(['evm', 'solana'])('on %s', (family) => {
    test.each([
      ['answers as it should', ({ reply }, answer) => reply(200, answer)],
      ['answers 500', ({ reply }) => reply(500, { error: 'oops' })],
      ['drops the socket', ({ drop }) => drop()],
      [
        'says that it is pending',
        ({ reply }, answer) => reply(200, { ...answer, success: false, errorReason: 'settlement_pending' }),
      ],
      [
        'says that it failed',
        ({ reply }, answer) => reply(400, { ...answer, success: false, errorReason: 'invalid_signature' }),
      ],
    ])('a facilitator that settles and then %s makes one debit and one minute', async (_name, respond) => {
      const { payer, shop, earned } = await newCustomer(commerce, chains, family);
      let answer;
      facilitator.onSettle = async (call) => {
        answer = await call.settle();
        respond(call, answer);
      };
      const bill = await shop.withPayer(payer);
      expect((await bill.beginMinute(0)).state).toBe('paid');
      expect((await bill.close()).payments).toMatchObject([{ state: 'settled', transaction: answer.transaction }]);
      expect(await earned()).toBe(PRICE);
    });

    test('an unknown outcome is never answered with a 402, and a late settlement is credit', async () => {
      const { payer, shop, earned } = await newCustomer(commerce, chains, family);
      let late;
      facilitator.onSettle = ({ settle, drop }) => {
        late = settle;
        drop();
      };
      const header = await payer.sign(await shop.challenge());
      const bill = await shop.withHeader(header);
      expect([await bill.beginMinute(0), await bill.beginMinute(0)]).toEqual([
        { state: 'unknown' },
        { state: 'unknown' },
      ]);
      expect(await bill.pay(0, Date.now(), undefined, '')).toBe('held');
      expect((await shop.verify(header)).payment.used).toBe(true);
      expect(await bill.close()).toMatchObject({ minutesBilled: 0, payments: [{ state: 'pending' }] });
      expect(bill.states()).toEqual(['unknown']);

      await late();
      await Promise.all([commerce.billing.recover(), commerce.billing.recover()]);
      expect(await bill.close()).toMatchObject({ creditLeft: String(PRICE), payments: [{ state: 'settled' }] });
      expect(await (await shop.withPayer(payer)).beginMinute(0)).toEqual({ state: 'paid' });
      expect(await earned()).toBe(PRICE);
    });

    test('a refusal carries its reason, and the payment is still watched', async () => {
      const { payer, shop, earned } = await newCustomer(commerce, chains, family);
      let late;
      facilitator.onSettle = ({ settle, reply, payload }) => {
        late = settle;
        reply(200, {
          success: false,
          errorReason: 'unsupported_asset',
          transaction: '',
          network: payload.accepted.network,
        });
      };
      const bill = await shop.withPayer(payer);
      const message = expect.stringContaining('unsupported_asset');
      expect(await bill.beginMinute(0)).toMatchObject({ state: 'refused', message });
      expect(await bill.close()).toMatchObject({ minutesBilled: 0, payments: [] });
      expect(await earned()).toBe(0);
      await late();
      await commerce.billing.recover();
      expect((await bill.close()).creditLeft).toBe(String(PRICE));
    });

    test('a withdrawal whose request was lost is sent again with the same signature', async () => {
      const { payer } = await newCustomer(commerce, chains, family);
      const { address } = (await commerce.wallets.describe(payer.address)).balances[family === 'evm' ? 0 : 1];
      await chains[family].give(address, 1000);
      const withdraw = () =>
        commerce.wallets.withdraw(payer.address, 'key', { to: payer.address, asset: 'USDC', amount: '300' });
      let lost;
      facilitator.onSettle = ({ settle, drop }) => {
        lost = settle;
        drop();
      };
      expect((await withdraw()).state).toBe('pending');
      facilitator.onSettle = undefined;
      expect((await withdraw()).state).toBe('settled');
      await lost();
      expect(await chains[family].balanceOf(address)).toBe(700);
    });
  });

  test('one transaction that carries four authorizations is four payments', async () => {
    const { payer, shop, earned } = await newCustomer(commerce, chains, 'evm');
    const wallet = evmWallet(chains.evm);
    const { contractAddress: address } = await wallet.waitForTransactionReceipt({
      hash: await wallet.deployContract({ abi: [], bytecode: multicall3Bytecode }),
    });
    const batch = [];
    facilitator.onSettle = async (call) => {
      if (batch.push(call) < 4) return;
      const calls = batch.map(({ payload }) => ({
        target: payload.accepted.asset,
        allowFailure: false,
        callData: transferCall(payload),
      }));
      const transaction = await wallet.writeContract({
        address,
        abi: multicall3Abi,
        functionName: 'aggregate3',
        args: [calls],
      });
      batch[0].drop();
      for (const { reply } of batch.slice(1))
        reply(200, { success: true, transaction, network: chains.evm.chain.network });
    };
    const bills = await Promise.all([1, 2, 3, 4].map(() => shop.withPayer(payer)));
    await Promise.all(bills.map((bill) => bill.beginMinute(0)));
    const statements = await Promise.all(bills.map((bill) => bill.close()));
    expect(statements.map(({ minutesBilled }) => minutesBilled)).toEqual([1, 1, 1, 1]);
    expect(new Set(statements.map(({ payments }) => payments[0].transaction)).size).toBe(1);
    expect(await earned()).toBe(4 * PRICE);
    expect(await commerce.checkLedger()).toMatchObject({ ok: true });
  });

  test('a nonce that its payer spent on something else is not our payment', async () => {
    const { payer, shop } = await newCustomer(commerce, chains, 'evm');
    facilitator.onSettle = async ({ payload, drop }) => {
      const authorization = { ...payload.payload.authorization, value: '1' };
      const kinds = {
        from: 'address',
        to: 'address',
        value: 'uint256',
        validAfter: 'uint256',
        validBefore: 'uint256',
        nonce: 'bytes32',
      };
      const signature = await payer.signer.signTypedData({
        domain: { name: 'USDC', version: '2', chainId: 84_532, verifyingContract: payload.accepted.asset },
        types: { TransferWithAuthorization: Object.entries(kinds).map(([name, type]) => ({ name, type })) },
        primaryType: 'TransferWithAuthorization',
        message: authorization,
      });
      const data = transferCall({ payload: { authorization, signature } });
      await evmWallet(chains.evm).sendTransaction({ to: payload.accepted.asset, data });
      drop();
    };
    const bill = await shop.withPayer(payer);
    expect((await bill.beginMinute(0)).state).toBe('refused');
    expect(await stateOf(bill)).toBe('released');
  });

  test('an authorization that its payer cancelled is released at once', async () => {
    const { payer, shop } = await newCustomer(commerce, chains, 'evm');
    const header = await payer.sign(await shop.challenge());
    const bill = await shop.withHeader(header);
    const { accepted, payload } = JSON.parse(atob(header));
    const message = { authorizer: payer.address, nonce: payload.authorization.nonce };
    const { v, r, s } = parseSignature(
      await payer.signer.signTypedData({
        domain: { name: 'USDC', version: '2', chainId: 84_532, verifyingContract: accepted.asset },
        types: {
          CancelAuthorization: [
            { name: 'authorizer', type: 'address' },
            { name: 'nonce', type: 'bytes32' },
          ],
        },
        primaryType: 'CancelAuthorization',
        message,
      }),
    );
    const abi = parseAbi(['function cancelAuthorization(address, bytes32, uint8, bytes32, bytes32)']);
    const args = [message.authorizer, message.nonce, v, r, s];
    await evmWallet(chains.evm).writeContract({
      address: accepted.asset,
      abi,
      functionName: 'cancelAuthorization',
      args,
    });
    expect((await bill.beginMinute(0)).state).toBe('refused');
    expect(await stateOf(bill)).toBe('released');
  });

  test('start-up refuses a wrong token, and a network that the facilitator does not serve', async () => {
    const tokenless = { kind: 'public', evm: remote(chains.evm, facilitator.url) };
    await expect(newCommerce(await newDatabase(), tokenless)).rejects.toThrow(/check its URL and token/);
    const base = { ...remote(chains.evm, facilitator.url, 'a token'), network: 'base' };
    await expect(connect({ evm: base })).rejects.toThrow(/does not settle .* on Base:/);
  });
});

describe.skipIf(noChains)("with the operator's own key", () => {
  const clock = movableClock();
  let chains;
  let commerce;

  beforeAll(async () => {
    chains = await startChains({ clock, mainnet: true });
    commerce = await connect({ evm: chains.evm.settings, solana: { ...chains.solana.settings, three: true } });
  });

  test.each(['evm', 'solana'])("a stock client pays the main network's USDC on %s", async (family) => {
    const { payer, shop, earned } = await newCustomer(commerce, chains, family);
    const bill = await shop.withPayer(payer);
    await bill.beginMinute(0);
    expect(await bill.close()).toMatchObject({ testMoney: false, minutesBilled: 1 });
    expect([await earned(), commerce.faucet]).toEqual([PRICE, null]);
  });

  test("a settlement that would burn the operator's gas is refused unsent", async () => {
    const { payer, shop } = await newCustomer(commerce, chains, 'evm');
    const header = await payer.sign(await shop.challenge());
    const bill = await shop.withHeader(header);
    const wallet = evmWallet(chains.evm);
    const { address } = wallet.account;
    const { asset } = JSON.parse(atob(header)).accepted;
    const [code, nonce] = [await wallet.getCode({ address: asset }), await wallet.getTransactionCount({ address })];
    onTestFinished(() => wallet.request({ method: 'anvil_setCode', params: [asset, code] }));
    // Stands in for costly code under the transfer: it reads far into memory, and returns a large number.
    await wallet.request({ method: 'anvil_setCode', params: [asset, '0x620a000051505a5f5260205ff3'] });
    expect((await bill.beginMinute(0)).state).toBe('refused');
    expect(await wallet.getTransactionCount({ address })).toBe(nonce);
  });

  test('start-up says what is wrong with a network, a key or a fee balance', async () => {
    const { evm, solana } = { evm: chains.evm.settings, solana: chains.solana.settings };
    const poor = randomBytes(32);
    const cases = [
      [{ evm: { ...evm, network: 'base-sepolia' } }, /serves Base: give one for Base Sepolia/],
      [{ solana: { ...solana, network: 'devnet' } }, /serves Solana: give one for Solana devnet/],
      [{ evm: { ...evm, rpcUrls: solana.rpcUrls } }, /serves another kind of chain/],
      [{ evm, solana: { ...solana, network: 'devnet' } }, /real money and the other test money/],
      [
        { evm: { ...evm, rpcUrls: [`http://127.0.0.1:${await freePort()}/api-key`] } },
        /^(?!.*api-key).*did not answer/,
      ],
      [{ evm: { ...evm, operatorKey: 'secret' } }, /^The EVM operator key is not a private key/],
      [{ solana: { ...solana, operatorKey: '[1,2]' } }, /^The Solana operator key is not a private key/],
      [{ evm: { ...evm, operatorKey: poor.toString('hex') } }, /send 0.005 ETH on Base to 0x/],
      [{ solana: { ...solana, operatorKey: getBase58Decoder().decode(poor) } }, /send 0.05 SOL on Solana to/],
      [{ solana: { ...solana, network: 'devnet', three: true } }, /no \$THREE on devnet/],
    ];
    const unused = await newDatabase();
    for (const [networks, message] of cases) {
      await expect(newCommerce(unused, { kind: 'public', ...networks })).rejects.toThrow(message);
    }
  });

  test('once a network has settled, a restart goes ahead without its node or its gas', async () => {
    const { payer, shop } = await newCustomer(commerce, chains, 'evm');
    await (await shop.withPayer(payer)).beginMinute(0);
    const causeWith = async (changes) =>
      (await (await connect({ evm: { ...chains.evm.settings, ...changes } })).chains[0].status()).obstacle.cause;
    expect(await causeWith({ operatorKey: randomBytes(32).toString('hex') })).toBe('out_of_gas');
    expect(await causeWith({ rpcUrls: [`http://127.0.0.1:${await freePort()}`] })).toBe('node_down');
  });

  test('a key is read as solana-keygen writes it', async () => {
    const { settings, chain } = chains.solana;
    const bytes = [settings.operatorKey, chain.operator.signer.address].flatMap((text) => [
      ...getBase58Encoder().encode(text),
    ]);
    const opened = await connect({ solana: { ...settings, operatorKey: JSON.stringify(bytes) } });
    expect(await opened.chains[0].extra()).toEqual({ feePayer: chain.operator.signer.address });
  });

  test('start-up refuses a mint that is missing, has other decimals or takes a fee', async () => {
    const { settings, chain } = chains.solana;
    const { address } = chain.operator.signer;
    const usdcOnly = { ...SOLANA_NETWORKS.mainnet, tokens: SOLANA_NETWORKS.mainnet.tokens.slice(0, 1) };
    const node = await startSolanaNode(join(scratchFolder(), 'journal'), usdcOnly, address, systemClock);
    onTestFinished(node.close);
    const open = () => connect({ solana: { ...settings, rpcUrls: [node.url], three: true } });
    function setMint(decimals, extensions) {
      const mint = { mintAuthority: null, freezeAuthority: null, supply: 0, isInitialized: true, decimals, extensions };
      const data = getMintEncoder().encode(mint);
      node.ledger.setAccount(THREE.asset, { data, lamports: 10n ** 9n, owner: TOKEN_2022_PROGRAM_ADDRESS });
    }
    await expect(open()).rejects.toThrow(/THREE mint .* does not exist/);
    setMint(9, null);
    await expect(open()).rejects.toThrow(/has 9 decimals, not 6/);
    const fee = { epoch: 0, maximumFee: 10, transferFeeBasisPoints: 100 };
    const authorities = { transferFeeConfigAuthority: address, withdrawWithheldAuthority: address, withheldAmount: 0 };
    setMint(6, [{ __kind: 'TransferFeeConfig', ...authorities, olderTransferFee: fee, newerTransferFee: fee }]);
    await expect(open()).rejects.toThrow(/takes a transfer fee/);
  });

  test('a named payTo needs its token account, and a managed one is given its own', async () => {
    const listing = { agentId: 'new', price: { usd: '1', three: '1' }, payTo: {} };
    await commerce.checkListing(listing);
    const check = (payTo) => commerce.checkListing({ ...listing, payTo });
    await expect(check({ solana: (await generateKeyPairSigner()).address })).rejects.toThrow(/open its token account/);
    await expect(check({ evm: '0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02914' })).rejects.toThrow(/typing error/);
  });

  // Last, because the chains' clock cannot be put back.
  test('after a crash the chain says which payments settled, and "not found" is final only after expiry', async () => {
    const bills = { sent: [], unsent: [] };
    for (const family of ['evm', 'solana']) {
      const { payer, shop } = await newCustomer(commerce, chains, family);
      for (const [fate, list] of Object.entries(bills)) {
        const header = await payer.sign(await shop.challenge());
        const bill = await shop.withHeader(header);
        await db.updateTable('payments').set({ state: 'pending' }).where('sessionId', '=', bill.id).execute();
        if (fate === 'sent') await chains[family].chain.send(JSON.parse(atob(header)));
        list.push(bill);
      }
    }
    const states = () => Promise.all([...bills.sent, ...bills.unsent].map(stateOf));
    await commerce.billing.recover();
    expect(await states()).toEqual(['settled', 'settled', 'pending', 'pending']);
    clock.skip(700_000);
    await commerce.billing.recover();
    expect(await states()).toEqual(['settled', 'settled', 'released', 'released']);
  });
});
