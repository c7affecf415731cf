import { z } from 'zod';
import {
  Caps,
  CapsView,
  Earnings,
  LedgerQuery,
  LedgerReport,
  OwnWallet,
  TrialPayment,
  WalletView,
  Withdrawal,
  WithdrawalRequest,
} from '../money.ts';
import { Usage } from '../usage.ts';
import type { RouteTable } from './route-spec.ts';

// An account's own wallet and its agents' wallets have the same routes. A ban never keeps anyone from their money.
const WALLET = { access: 'account', admitsBanned: true } as const;
const BALANCES = {
  ...WALLET,
  summary: "The wallet's balances, deposit addresses and credit",
  answers: { 200: OwnWallet },
};
const CAPS = { ...WALLET, summary: "The caps on the wallet's spending", answers: { 200: CapsView } };
const SET_CAPS = {
  ...CAPS,
  summary: 'Change the caps, or freeze the wallet',
  scope: 'wallet',
  body: Caps.partial(),
} as const;
const WITHDRAWALS = {
  ...WALLET,
  summary: "The wallet's newest withdrawals",
  answers: { 200: z.object({ withdrawals: z.array(Withdrawal) }) },
};
const WITHDRAW = {
  ...WALLET,
  summary: 'Send tokens out of the wallet; needs an Idempotency-Key',
  scope: 'wallet',
  body: WithdrawalRequest,
  answers: { 200: Withdrawal, 202: Withdrawal },
} as const;
const SPEND = { ...WALLET, summary: "The wallet's payments, credit and withdrawals", answers: { 200: 'text/csv' } };

export const MONEY_ROUTES = {
  'GET /api/wallet': BALANCES,
  'GET /api/wallet/caps': CAPS,
  'PATCH /api/wallet/caps': SET_CAPS,
  'GET /api/wallet/withdrawals': WITHDRAWALS,
  'POST /api/wallet/withdrawals': WITHDRAW,
  'GET /api/wallet/spend.csv': SPEND,
  'GET /api/agents/:id/wallet': { ...BALANCES, admitsAgentKey: true },
  'GET /api/agents/:id/wallet/caps': { ...CAPS, admitsAgentKey: true },
  'PATCH /api/agents/:id/wallet/caps': SET_CAPS,
  'GET /api/agents/:id/wallet/withdrawals': { ...WITHDRAWALS, admitsAgentKey: true },
  'POST /api/agents/:id/wallet/withdrawals': WITHDRAW,
  'GET /api/agents/:id/wallet/spend.csv': { ...SPEND, admitsAgentKey: true },
  'GET /api/agents/:id/earnings': {
    ...WALLET,
    summary: 'What your agent has earned, and where it was paid',
    admitsAgentKey: true,
    answers: { 200: Earnings },
  },
  'GET /api/usage': {
    summary: 'Your spend, earnings, model tokens and, for the owner, chain fees, by day',
    access: 'account',
    admitsBanned: true,
    query: z.object({ days: z.coerce.number().int().min(1).max(366).default(30) }),
    answers: { 200: Usage },
  },
  'POST /api/faucet': {
    summary: 'Send test tokens to an address; only with local test money',
    access: 'account',
    body: z.strictObject({ address: z.string().trim().max(64) }),
    answers: { 200: WalletView },
  },
  'GET /api/ledger/check': {
    summary: 'Reconcile the books with the chains',
    access: 'operator',
    scope: 'read',
    query: LedgerQuery,
    mayAnswerRaw: true,
    answers: { 200: LedgerReport },
  },
  'GET /api/ledger/warnings': {
    summary: 'Why a network is not offered, and where to send gas that is running low',
    access: 'operator',
    scope: 'read',
    answers: { 200: z.object({ warnings: z.array(z.string()) }) },
  },
  'POST /api/ledger/trial': {
    summary: "Pay 0.001 test USDC on each network, from the owner's wallet to the default agent, and report each step",
    access: 'operator',
    scope: 'wallet',
    answers: { 200: z.object({ trials: z.array(TrialPayment) }) },
  },
} as const satisfies RouteTable;
