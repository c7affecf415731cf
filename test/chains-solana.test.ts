import {
  AccountRole,
  appendTransactionMessageInstructions,
  compileTransaction,
  createTransactionMessage,
  decompileTransactionMessage,
  generateKeyPairSigner,
  partiallySignTransaction,
} from '@solana/kit';
import { getMintEncoder, TOKEN_2022_PROGRAM_ADDRESS } from '@solana-program/token-2022';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { THREE } from '../src/commerce/chains/networks.ts';
import { LIGHTHOUSE_PROGRAM } from '../src/commerce/chains/solana-rules.ts';
import { budgetInstructions, solanaSigner } from '../src/commerce/chains/solana-signing.ts';
import {
  decodeTransaction,
  encodeTransaction,
  MEMO_PROGRAM,
  SYSTEM_PROGRAM,
} from '../src/commerce/chains/solana-transactions.ts';
import { noChains, PRICE } from './support/chains.ts';
import { methodsOf, settle, startRig } from './support/rough-network/rig.ts';

/** The first memo program accepts any accounts and any text, so it can stand in for Lighthouse's assertions. */
const OLD_MEMO_PROGRAM = 'Memo1UhkJRfHyvLMcVucJwxXeuD728EqVDDwQDxFMNo';

describe.skipIf(noChains)('Solana', () => {
  let rig;
  let solana;
  let chain;
  let customer;
  let feePayer;

  const naming = (programAddress, address, ...data) => ({
    programAddress,
    accounts: [{ address, role: AccountRole.READONLY }],
    data: Uint8Array.from(data),
  });
  const guard = (address, kind = 5) => naming(LIGHTHOUSE_PROGRAM, address, kind, 0, 0, 0);

  /** Does as a wallet that changes a stock client's instructions before it signs. */
  async function rewrite(change, keyPair = customer.signer.keyPair) {
    const { payload } = await customer.sign();
    const { instructions, ...rest } = decompileTransactionMessage(
      decodeTransaction(payload.payload.transaction).message,
    );
    const draft = { ...createTransactionMessage({ version: 0 }), ...rest };
    const unsigned = compileTransaction(appendTransactionMessageInstructions(change(instructions), draft));
    const signed = keyPair ? await partiallySignTransaction([keyPair], unsigned) : unsigned;
    return { ...payload, payload: { transaction: encodeTransaction(signed) } };
  }

  beforeAll(async () => {
    rig = await startRig({ mainnet: true });
    solana = rig.solana;
    solana.ledger.setAccount(LIGHTHOUSE_PROGRAM, solana.ledger.account(OLD_MEMO_PROGRAM));
    chain = await rig.open('solana', { three: true });
    customer = await rig.newCustomer(chain);
    ({ feePayer } = await chain.extra());
  });

  afterEach(() => {
    rig.calm();
    solana.calls.length = 0;
  });

  test("Phantom's guards may come before and after the transfer, and read the fee payer", async () => {
    const payload = await rewrite(([, , transfer, memo]) => [
      ...budgetInstructions(40_000, 100_000n),
      ...[guard(feePayer), guard(transfer.accounts[0].address, 10), guard(customer.address)],
      ...[transfer, memo, guard(transfer.accounts[2].address, 10)],
    ]);
    expect(await chain.verify(payload)).toBeNull();
    const { transaction } = await chain.send(payload);
    expect(await chain.readFee(transaction)).toBe(14_000n);
    expect(await chain.countTransfers(transaction, { ...payload.accepted, payer: customer.address })).toBe(1);
  });

  test.each([
    ['fee_payer_in_instruction', (all) => [...all, guard(feePayer, 0)]],
    ['fee_payer_in_instruction', (all) => [...all, naming(MEMO_PROGRAM, feePayer, 65)]],
    ['program_not_allowed', (all) => [...all, naming(SYSTEM_PROGRAM, feePayer, 2, 0, 0, 0)]],
    ['not_one_transfer', (all) => [...all, naming(all[2].programAddress, customer.address, 9)]],
    ['fee_too_high: it costs 20001', (all) => [...budgetInstructions(100_000, 100_001n), ...all.slice(2)]],
    ['fee_too_high', (all) => [budgetInstructions(1, 30_000n)[1], ...all.slice(2)]],
    ['compute_budget_not_allowed', (all) => [...all, budgetInstructions(1, 10n ** 9n)[1]]],
    ['too_many_instructions', (all) => [...all, ...Array(13).fill(guard(feePayer))]],
    ['invalid_signature', (all) => all, null],
  ])('the operator signs nothing that breaks a rule: %s', async (reason, change, ...key) => {
    const payload = await rewrite(change, ...key);
    const refused = { reason: expect.stringContaining(reason) };
    expect([await chain.verify(payload), await chain.send(payload)]).toMatchObject([refused, refused]);
    expect(methodsOf(solana)).not.toContain('sendTransaction');
  });

  test('a payment is usable for less than a 30 s blockhash lasts, and is refused once that has expired', async () => {
    solana.set({ blockhashMs: 30_000 });
    const [early, late] = [await customer.sign(), await customer.sign()];
    rig.clock.skip(chain.read(early.payload).expiresAt - rig.clock.now());
    expect((await chain.send(early.payload)).state).toBe('settled');
    rig.clock.skip(6000);
    expect(await chain.send(late.payload)).toMatchObject({ state: 'refused', reason: 'blockhash_expired' });
  });

  test('a managed wallet bids the live fee, and the ceiling after a payment was not taken', async () => {
    const own = await rig.open('solana');
    const { address, secret } = await own.newKey();
    await solana.give(address, 3 * PRICE);
    const pay = async () => own.send(await own.sign(secret, await customer.terms()));
    solana.set({ leastPrice: 100_000 });
    rig.clock.skip(31_000);
    expect(await own.readFee((await pay()).transaction)).toBe(13_000n);
    solana.set({ leastPrice: 300_000, quotedPrice: 0 });
    expect((await pay()).state).toBe('unknown');
    expect(await own.readFee((await pay()).transaction)).toBe(20_000n);
  });

  test('a payment that another key sent is found behind a version 1 transaction', async () => {
    const payment = await customer.sign();
    const settled = await chain.send(payment.payload);
    const operatorKey = (await chain.newKey()).secret;
    const stranger = await solanaChainOf(operatorKey);
    solana.set({ hasV1: true });
    expect(await stranger.lookUp(payment.payload, payment.position)).toEqual(settled);
    expect(methodsOf(solana).filter((method) => method === 'getTransaction')).toHaveLength(2);
  });

  test('a node whose index lags does not make a settled payment dead', async () => {
    const [sent, unsent] = [await customer.sign(), await customer.sign()];
    const settled = await settle(chain, sent);
    const chains = [chain, await solanaChainOf((await chain.newKey()).secret)];
    const lookUp = ({ payload, position }) => Promise.all(chains.map((each) => each.lookUp(payload, position)));
    rig.clock.skip(200_000);
    solana.set({ indexLagMs: 300_000 });
    expect(await lookUp(sent)).toEqual([{ state: 'open' }, { state: 'open' }]);
    solana.set();
    expect(await lookUp(sent)).toEqual([settled, settled]);

    // A later transaction of the token shows that the index is current. On a real network it is ahead of `finalized`.
    solana.set({ finalityMs: 13_000 });
    await solana.give(customer.address, 1);
    expect(await lookUp(unsent)).toEqual([{ state: 'dead' }, { state: 'dead' }]);
  });

  test("a payee's account that was closed is not the payer's fault, and is opened again", async () => {
    const { payTo, sign, earned } = await rig.newCustomer(chain);
    const { asset } = chain.tokens[0];
    expect(await chain.canReceive(payTo, asset, { open: false })).toBe(true);
    const { account } = await chain.tokenAccount(payTo, asset);
    solana.ledger.setAccount(account, { lamports: 0n, data: new Uint8Array(), owner: SYSTEM_PROGRAM });
    const { payload } = await sign();
    await expect(chain.verify(payload)).rejects.toThrow(/token account of .* is closed or frozen/);
    expect(await chain.canReceive(payTo, asset, { open: false })).toBe(false);
    expect(await chain.canReceive(payTo, asset, { open: true })).toBe(true);
    expect([(await chain.send(payload)).state, await earned()]).toEqual(['settled', PRICE]);
  });

  test('a mint with a hook or a pause is refused at start, and withdrawn while the server runs', async () => {
    const before = solana.ledger.account(THREE.asset);
    onTestFinished(() => solana.ledger.setAccount(THREE.asset, before));
    function extend(extension) {
      const mint = { mintAuthority: null, freezeAuthority: null, supply: 0, isInitialized: true, decimals: 6 };
      const data = getMintEncoder().encode({ ...mint, extensions: [{ authority: feePayer, ...extension }] });
      solana.ledger.setAccount(THREE.asset, { data, lamports: 10n ** 9n, owner: TOKEN_2022_PROGRAM_ADDRESS });
    }
    const open = () => rig.open('solana', { three: true });
    const offered = () =>
      Promise.all(chain.tokens.map(({ asset }) => chain.canReceive(customer.payTo, asset, { open: true })));
    expect(await offered()).toEqual([true, true]);
    extend({ __kind: 'TransferHook', programId: (await generateKeyPairSigner()).address });
    await expect(open()).rejects.toThrow(/has a transfer hook/);
    extend({ __kind: 'TransferHook', programId: SYSTEM_PROGRAM });
    await open();
    extend({ __kind: 'PausableConfig', paused: true });
    await expect(open()).rejects.toThrow(/THREE mint .* is paused/);
    rig.clock.skip(301_000);
    expect((await chain.status()).obstacle).toBeNull();
    await expect.poll(offered).toEqual([true, false]);
  });

  /** The same network under another key, which finds a payment as a server with a facilitator does. */
  async function solanaChainOf(operatorKey) {
    const { address } = await solanaSigner(operatorKey);
    solana.ledger.setAccount(address, { lamports: 10n ** 9n, data: new Uint8Array(), owner: SYSTEM_PROGRAM });
    return rig.open('solana', { operatorKey });
  }
});
