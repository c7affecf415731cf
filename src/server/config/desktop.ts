import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import type { Tier } from '../../protocol/computer-settings.ts';
import { WebUrl } from '../../protocol/fields.ts';
import type { Price } from '../../protocol/money.ts';
import type { DesktopOptions } from '../../runtime/index.ts';
import { integer, oneOf } from './setting-types.ts';

export const DESKTOP_SETTINGS = {
  desktop: oneOf(['jail', 'vm', 'cua', 'off']).default('jail'),
  warmDesktops: integer(0, 1000).default(0),
  cuaUrl: WebUrl.optional(),
  cuaContainer: z.string().min(1).max(200).optional(),
  vmDir: z.string().min(1).optional(),
  vmAccelerator: oneOf(['tcg', 'kvm']).default('tcg'),
};

type DesktopSettings = { [Key in keyof typeof DESKTOP_SETTINGS]?: (typeof DESKTOP_SETTINGS)[Key]['_output'] };

export function parseDesktopOptions(
  settings: DesktopSettings & { env: Record<string, string | undefined> },
): DesktopOptions {
  const { cuaUrl: url, cuaContainer: containerName, env } = settings;
  if ((settings.desktop === 'cua') !== (url !== undefined)) {
    throw new AgentComputerError('invalid_setting', '--desktop cua and --cua-url go together.');
  }
  // There is one such machine, so none is kept ready.
  if (url) return { kind: 'cua', cua: { url, containerName, apiKey: env.CUA_API_KEY } };
  const { desktop: kind, warmDesktops: warm, vmDir, vmAccelerator } = settings;
  return { kind, warm, vmDir, vmAccelerator };
}

/** The default agent sells every tier that this machine has, at one price. */
export function defaultPricesOf(price: Price, tiers: readonly Tier[]): Partial<Record<Tier, Price>> {
  return Object.fromEntries(tiers.map((tier) => [tier, price]));
}
