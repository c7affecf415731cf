import type { PaymentPayload } from '@x402/core/types';
import {
  getAddress,
  type Hex,
  isAddressEqual,
  type Log,
  maxUint256,
  parseAbi,
  parseEventLogs,
  type RpcLog,
} from 'viem';
import { z } from 'zod';
import type { Transfer } from './chain.ts';

export const USDC_ABI = parseAbi([
  'function name() view returns (string)',
  'function decimals() view returns (uint8)',
  'function balanceOf(address) view returns (uint256)',
  'function authorizationState(address, bytes32) view returns (bool)',
  'function transferWithAuthorization(address, address, uint256, uint256, uint256, bytes32, bytes)',
  'event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce)',
  'event AuthorizationCanceled(address indexed authorizer, bytes32 indexed nonce)',
  'event Transfer(address indexed from, address indexed to, uint256 value)',
]);

const Address = z
  .string()
  .regex(/^0x[0-9a-fA-F]{40}$/)
  .transform((text) => getAddress(text.toLowerCase()));
const Integer = z
  .string()
  .regex(/^\d{1,78}$/)
  .transform(BigInt)
  .refine((value) => value <= maxUint256);
const hex = (pattern: RegExp) =>
  z
    .string()
    .regex(pattern)
    .transform((text) => text.toLowerCase() as Hex);

// The schema is strict, because extra fields would make a facilitator settle in another way (Permit2).
export const Eip3009 = z.strictObject({
  signature: hex(/^0x([0-9a-fA-F]{2})+$/),
  authorization: z.object({
    from: Address,
    to: Address,
    value: Integer,
    validAfter: Integer,
    validBefore: Integer,
    nonce: hex(/^0x[0-9a-fA-F]{64}$/),
  }),
});

/** What the payer signed, with the signature and the transfer that the server asked for. */
export type Authorization = z.infer<typeof Eip3009>['authorization'] & { id: string; signature: Hex; wanted: Transfer };

export function paymentIdOf(network: string, usdc: string, payer: string, nonce: string): string {
  return [network, usdc, payer, nonce].join('/');
}

export function readAuthorization({ payload, accepted }: PaymentPayload): Authorization {
  const { authorization, signature } = Eip3009.parse(payload);
  const { network, asset, payTo, amount } = accepted;
  const { from: payer, nonce } = authorization;
  const id = paymentIdOf(network, asset, payer, nonce);
  return { ...authorization, id, signature, wanted: { asset, payer, payTo, amount } };
}

export function transfersIn(logs: RpcLog[], { asset, payer, payTo, amount }: Transfer): Log[] {
  return parseEventLogs({ abi: USDC_ABI, eventName: 'Transfer', logs }).filter(
    ({ address, args }) =>
      isAddressEqual(address, asset as Hex) &&
      isAddressEqual(args.from, payer as Hex) &&
      isAddressEqual(args.to, payTo as Hex) &&
      args.value === BigInt(amount),
  );
}

/** Returns the nonce under which a transfer was made: that of the event just before it, if there is one. */
export function nonceOf(logs: (Log | RpcLog)[], transfer: Log): Hex | undefined {
  const uses = parseEventLogs({ abi: USDC_ABI, eventName: 'AuthorizationUsed', logs });
  const isJustBefore = (use: Log): boolean => Number(use.logIndex) === Number(transfer.logIndex) - 1;
  return uses.find((use) => isJustBefore(use) && isAddressEqual(use.address, transfer.address))?.args.nonce;
}

/** A payer can sign one nonce twice with different amounts, so both the nonce and its own transfer must match. */
export function isPaidIn(logs: RpcLog[], { wanted, nonce }: Authorization): boolean {
  return transfersIn(logs, wanted).some((transfer) => nonceOf(logs, transfer) === nonce);
}
