import type { Tier } from '../protocol/computer-settings.ts';
import type { Price } from '../protocol/money.ts';
import type { DesktopOptions } from '../runtime/index.ts';
import { integer, oneOf } from './setting-types.ts';

export const DESKTOP_SETTINGS = {
  desktop: oneOf(['jail', 'vm', 'cua', 'off']).default('jail'),
  warmDesktops: integer(0, 1000).default(0),
};

type DesktopSettings = { [Key in keyof typeof DESKTOP_SETTINGS]?: (typeof DESKTOP_SETTINGS)[Key]['_output'] };

export function desktopOf(settings: DesktopSettings): DesktopOptions {
  return { kind: settings.desktop, warm: settings.warmDesktops };
}

/** The default agent sells every tier that this machine has, at one price. */
export function defaultPricesOf(price: Price, tiers: readonly Tier[]): Partial<Record<Tier, Price>> {
  return Object.fromEntries(tiers.map((tier) => [tier, price]));
}
