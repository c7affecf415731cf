// Pays over x402 with no account, and drives the browser itself. WALLET_KEY is an EVM key that holds USDC; on a local
// server, make a fresh one and POST its address to /api/faucet.
import { x402Client } from '@x402/core/client';
import { ExactEvmScheme } from '@x402/evm/exact/client';
import { AgentComputer } from 'agent-computer/sdk';
import { privateKeyToAccount } from 'viem/accounts';

const { AGENT_COMPUTER_SERVER: url = 'http://127.0.0.1:4020', WALLET_KEY } = process.env;

const wallet = new ExactEvmScheme(privateKeyToAccount(WALLET_KEY));
const payer = new x402Client().register('eip155:*', wallet);
const computer = new AgentComputer({ url, x402Client: payer, maxTotalUsd: '1.00' });

const { startUrl } = (await computer.serverInfo()).demo;

const session = await computer.startSession({ startUrl });
const { observation } = await session.do({ type: 'click', target: { role: 'link', name: 'Green tea' } });
console.log(observation.text);
await session.stop();
