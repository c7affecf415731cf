import fc from 'fast-check';
import { CompactSign, exportJWK, generateKeyPair } from 'jose';
import { expect, test } from 'vitest';
import { treeHash } from '../../test/support/tree-hash.ts';
import { parseJson } from '../base/json.ts';
import { canonicalJson } from './canonical-json.ts';
import { auditPath, merkleRoot, rootByPath } from './merkle.ts';
import { verifyReceipt } from './receipt.ts';
import { VerificationError } from './verification-error.ts';

async function signedReceipt() {
  const { privateKey, publicKey } = await generateKeyPair('EdDSA');
  const events = [1, 2, 3].map((seq) => ({ seq, kind: 'log' }));
  const receipt = {
    version: 1,
    task: 'Café ☕',
    charged: '20000',
    log: { root: await merkleRoot(events.map(canonicalJson)) },
  };
  const sign = (value) =>
    new CompactSign(Buffer.from(canonicalJson(value))).setProtectedHeader({ alg: 'EdDSA', kid: 'k' }).sign(privateKey);
  const jwks = { keys: [{ ...(await exportJWK(publicKey)), kid: 'k' }] };
  return { receipt, jws: await sign(receipt), events, jwks, sign };
}

test('the root is that of RFC 6962 for any number of leaves', async () => {
  const agrees = fc.asyncProperty(fc.array(fc.string(), { maxLength: 40, size: 'max' }), async (leaves) => {
    expect(await merkleRoot(leaves)).toBe(treeHash(leaves).toString('hex'));
  });
  await fc.assert(agrees, { seed: 1, examples: [[[]], [['']]] });
});

test('every leaf has a path to the root, which fits no other leaf or place', async () => {
  for (let size = 1; size <= 13; size++) {
    const leaves = Array.from({ length: size }, (_, index) => `leaf ${index}`);
    const root = treeHash(leaves).toString('hex');
    for (const [index, leaf] of leaves.entries()) {
      const path = await auditPath(leaves, index, leaves.length);
      expect(await rootByPath(leaf, index, size, path)).toBe(root);
      expect(await rootByPath('another', index, size, path)).not.toBe(root);
      expect(await rootByPath(leaf, index + 1, size, path)).not.toBe(root);
      expect(await rootByPath(leaf, index, size, [root, ...path])).toBeUndefined();
    }
  }
});

test('a log that was rewritten after a checkpoint is caught, though its receipt is well signed', async () => {
  const { receipt, jws, events, jwks, sign } = await signedReceipt();
  const checkpointOf = async (seen) => ({
    jws: await sign({ checkpoint: 1, size: seen.length, root: await merkleRoot(seen.map(canonicalJson)) }),
  });
  const check = async (seen) => verifyReceipt({ receipt, jws, events, checkpoints: [await checkpointOf(seen)] }, jwks);
  expect(await check(events.slice(0, 2))).toEqual(receipt);
  await expect(check([events[0], { seq: 2, kind: 'action' }])).rejects.toThrow(/first 2 events/);
  await expect(check([...events, { seq: 4, kind: 'log' }])).rejects.toThrow(/first 4 events/);
});

test('a receipt fails on any one changed byte', async () => {
  const { receipt, jws, jwks } = await signedReceipt();
  const bytes = Buffer.from(JSON.stringify({ receipt, jws }));
  expect(await verifyReceipt(JSON.parse(bytes), jwks)).toEqual(receipt);
  const changed = [...bytes].flatMap((byte, at) =>
    [1, 2].map((bit) => Buffer.from(bytes).fill(byte ^ bit, at, at + 1)),
  );
  // A change that breaks the JSON never reaches the verifier.
  const stillJson = changed.map((file) => parseJson(String(file))).filter((signed) => signed !== undefined);
  expect(stillJson.length).toBeGreaterThan(bytes.length);
  for (const signed of stillJson) await expect(verifyReceipt(signed, jwks)).rejects.toThrow(VerificationError);
});

test('another key, or another log, is refused', async () => {
  const { receipt, jws, events, jwks } = await signedReceipt();
  expect(await verifyReceipt({ ...receipt, jws, events }, jwks)).toEqual(receipt);
  await expect(verifyReceipt({ receipt, jws, events: events.slice(1) }, jwks)).rejects.toThrow(/not the log/);
  await expect(verifyReceipt({ receipt, jws }, (await signedReceipt()).jwks)).rejects.toThrow(/does not match/);
  await expect(verifyReceipt({ receipt, jws }, { keys: [] })).rejects.toThrow(/not in this key set/);
});
