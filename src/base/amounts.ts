/** Dollars are counted in millionths, which is also USDC's smallest unit. */
export const USD_DECIMALS = 6;

/** Reads a decimal string that has at most `decimals` places. */
export function toAtomic(decimal: string, decimals = USD_DECIMALS): bigint {
  const [whole = '', fraction = ''] = decimal.split('.');
  if (fraction.length > decimals) throw new RangeError(`${decimal} has more than ${decimals} decimal places.`);
  return BigInt(whole + fraction.padEnd(decimals, '0'));
}

/** Writes an amount with two decimal places, or as many more as it needs. */
export function toDecimal(amount: bigint | string, decimals = USD_DECIMALS): string {
  const digits = String(amount).padStart(decimals + 1, '0');
  const fraction = digits.slice(digits.length - decimals).replace(/0+$/, '');
  return `${digits.slice(0, digits.length - decimals)}.${fraction.padEnd(2, '0')}`;
}

export function sumOf(rows: { amount: string }[]): bigint {
  return rows.reduce((sum, row) => sum + BigInt(row.amount), 0n);
}
