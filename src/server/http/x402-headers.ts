import type { Context } from 'hono';

export function paymentHeader(c: Context): string | undefined {
  return c.req.header('payment-signature') ?? c.req.header('x-payment');
}

export function settlementHeaders(settlement: string | undefined): Record<string, string> {
  return settlement ? { 'Payment-Response': settlement, 'X-Payment-Response': settlement } : {};
}
