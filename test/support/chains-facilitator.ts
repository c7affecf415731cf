import { json } from 'node:stream/consumers';
import { x402Facilitator } from '@x402/core/facilitator';
import { toFacilitatorEvmSigner } from '@x402/evm';
import { ExactEvmScheme } from '@x402/evm/exact/facilitator';
import { toFacilitatorSvmSigner } from '@x402/svm';
import { ExactSvmScheme } from '@x402/svm/exact/facilitator';
import { createWalletClient, defineChain, http, publicActions } from 'viem';
import { privateKeyToAccount } from 'viem/accounts';
import { afterAll } from 'vitest';
import { solanaSigner } from '../../src/commerce/chains/solana-signing.ts';
import { listen } from './loopback.ts';

const servers = [];

afterAll(() => Promise.all(servers.splice(0).map((server) => server.close())));

export function evmWallet({ chain, rpcUrl, settings }, account = privateKeyToAccount(settings.operatorKey)) {
  const definition = defineChain({
    id: Number(chain.network.split(':')[1]),
    name: 'loopback',
    nativeCurrency: { name: 'Ether', symbol: 'ETH', decimals: 18 },
    rpcUrls: { default: { http: [rpcUrl] } },
  });
  return createWalletClient({ account, chain: definition, transport: http(), pollingInterval: 50 }).extend(
    publicActions,
  );
}

/**
 * The official facilitator, served on loopback for both chains. A test may set `onSettle` to stand between a request
 * and its settlement: it gets `{settle, reply, drop, payload}`. `onVerify` gets `{reply}`, and `feePayer` replaces the
 * one that it names. `login` is a bearer token, or one of `facilitator-logins.ts`.
 */
export async function startFacilitator({ evm, solana }, login?) {
  const { path = '', admits = async (request) => !login || request.headers.authorization === `Bearer ${login}` } =
    login ?? {};
  const wallet = evmWallet(evm);
  const feePayer = await solanaSigner(solana.settings.operatorKey);
  const official = new x402Facilitator()
    .register(
      evm.chain.network,
      new ExactEvmScheme(toFacilitatorEvmSigner({ ...wallet, address: wallet.account.address })),
    )
    .register(
      solana.chain.network,
      new ExactSvmScheme(toFacilitatorSvmSigner(feePayer, { defaultRpcUrl: solana.rpcUrl })),
    );

  const server = await listen(async (request, response) => {
    const reply = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (!(await admits(request).catch(() => false))) return reply(401, { error: 'unauthorized' });
    if (request.url === `${path}/supported`) {
      const supported = JSON.stringify(official.getSupported());
      return reply(200, JSON.parse(supported.replaceAll(feePayer.address, facilitator.feePayer ?? feePayer.address)));
    }
    const { paymentPayload: payload, paymentRequirements: requirements } = await json(request);
    if (request.url === `${path}/verify`) {
      return facilitator.onVerify
        ? facilitator.onVerify({ reply })
        : reply(200, await official.verify(payload, requirements));
    }
    const settle = () => official.settle(payload, requirements);
    if (facilitator.onSettle)
      return facilitator.onSettle({ settle, reply, payload, drop: () => request.socket.destroy() });
    return reply(200, await settle());
  });
  servers.push(server);
  const facilitator = { url: server.url + path, onSettle: undefined, onVerify: undefined, feePayer: undefined };
  return facilitator;
}
