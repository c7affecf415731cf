import { getBase58Decoder, signBytes } from '@solana/kit';

/** Signs as a browser wallet does, with the signer of a `stockPayer`. */
export async function signText({ signer }, message) {
  if (!signer.keyPair) return { message, signature: await signer.signMessage({ message }) };
  const bytes = await signBytes(signer.keyPair.privateKey, new TextEncoder().encode(message));
  return { message, signature: getBase58Decoder().decode(bytes) };
}

export async function signChallenge(server, wallet, change = (message) => message) {
  const { message } = (await server.as().post('/api/sign-in/challenge', { address: wallet.address })).body;
  return signText(wallet, change(message));
}

/** A client for the wallet's account, with that account's `id`. */
export async function signInWith(server, wallet) {
  const { body } = await server.as().post('/api/sign-in/wallet', await signChallenge(server, wallet));
  if (!body.token) throw new Error(body.message);
  return { ...server.as(body.token), ...body.account };
}
