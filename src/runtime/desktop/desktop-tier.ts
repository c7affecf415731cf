import { AgentComputerError, invalidField, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import type { AddressPolicy } from '../../guard/address-policy.ts';
import type { Computer } from '../../ports/computer.ts';
import type { Isolation } from '../../protocol/computer-settings.ts';
import { WarmPool } from '../pool/warm-pool.ts';
import type { LimitWatch } from '../sandbox/limits/limit-watch.ts';
import { type AttachOptions, DEFAULT_SCREEN } from './desktop.ts';
import { createDesktopComputer } from './desktop-computer.ts';
import { type DesktopOptions, openDesktopSource, type SourceContext } from './desktop-sources.ts';
import { type ComputerRequirements, requireDesktopSupport } from './desktop-support.ts';

/** A runtime's desktops. On a machine that has none, it refuses them and says why. */
export interface DesktopTier {
  readonly state: { isolation: Isolation | null; missing: string | null };
  requireSupport(needs: ComputerRequirements): void;
  start(attachOptions: Omit<AttachOptions, 'events' | 'policy'>): Promise<Computer>;
  warmed(): Promise<void>;
  close(): Promise<void>;
}

interface TierParts {
  workDir: string | undefined;
  noJail: SourceContext['noJail'];
  policy: AddressPolicy;
  watch: LimitWatch;
  logger: Logger;
}

export async function openDesktopTier(options: DesktopOptions, parts: TierParts): Promise<DesktopTier> {
  const { workDir, noJail, policy, watch, logger } = parts;
  const source = await openDesktopSource(options, { workDir, noJail, limits: watch.limits, logger });
  if ('missing' in source) return absentTier(source.missing);
  const { isolation } = source;
  const pool = new WarmPool(
    options.warm ?? 0,
    (signal) => source.launch(signal),
    (error) => logger.warn({ error: messageOf(error) }, 'A spare desktop could not be kept ready.'),
  );
  return {
    state: { isolation, missing: null },
    requireSupport(needs) {
      requireDesktopSupport(needs);
      source.requireSupport?.(needs);
    },
    async start(attachOptions) {
      const { signal, vault, settings } = attachOptions;
      const { width, height } = settings.viewport ?? DEFAULT_SCREEN;
      // A screen cannot be resized, so warm spares serve only sessions that use the default size.
      const isUsual = width === DEFAULT_SCREEN.width && height === DEFAULT_SCREEN.height;
      const desktop = await (isUsual ? pool.take(signal) : source.launch(signal, { width, height }));
      try {
        return await createDesktopComputer({ ...attachOptions, desktop, isolation, policy, watch, logger });
      } catch (error) {
        await desktop.close();
        signal.throwIfAborted();
        throw new AgentComputerError(
          'start_failed',
          `The desktop could not be set up: ${vault.scrub(messageOf(error))}`,
        );
      }
    },
    warmed: () => pool.warmed(),
    close: () => pool.close().then(() => source.close()),
  };
}

function absentTier(missing: string): DesktopTier {
  const refuse = (): never => {
    throw invalidField('tier', `this server has no desktop tier: ${missing}.`);
  };
  return {
    state: { isolation: null, missing },
    requireSupport: refuse,
    start: refuse,
    warmed: async () => {},
    close: async () => {},
  };
}
