import { serve } from './server.ts';

/** Starts a server that takes payments on one EVM network of `startRoughNetwork`. */
export function serveOnEvm({ settings: { network, rpcUrls, operatorKey } }, more = [], options = {}) {
  const flags = ['--warm', '0', '--allow-unjailed', '--evm-network', network, '--evm-rpc-url', rpcUrls[0], ...more];
  return serve(flags, { ...options, env: { AGENT_COMPUTER_EVM_OPERATOR_KEY: operatorKey, ...options.env } });
}
