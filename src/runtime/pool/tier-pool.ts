import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import type { Computer } from '../../ports/computer.ts';
import type { ComputerSettings, Tier } from '../../protocol/computer-settings.ts';
import type { AttachOptions, ComputerSource, RuntimeContext, UnusedComputer } from './computer-source.ts';
import { createComputer } from './create-computer.ts';
import { WarmPool } from './warm-pool.ts';

const PING_MS = 5000;

export type TierPool = ReturnType<typeof openTierPool>;

export function openTierPool(tier: Tier, source: ComputerSource, warm: number, context: RuntimeContext) {
  const spares = new WarmPool(
    source.warm ?? warm,
    (signal, isSpare) => source.launch(signal, undefined, isSpare),
    (error) => context.logger.warn({ error: messageOf(error) }, `A spare ${tier} could not be kept ready.`),
  );

  async function take({ viewport }: ComputerSettings, signal: AbortSignal): Promise<UnusedComputer> {
    const { width, height } = source.spareScreen ?? {};
    if (viewport && source.spareScreen && (viewport.width !== width || viewport.height !== height)) {
      return source.launch(signal, { width: viewport.width, height: viewport.height });
    }
    const first = await spares.take(signal);
    if (!first.ping || (await within(first.ping(), PING_MS).catch(ignoreError('pinging a spare')))) return first;
    // The first spare has only just died, so the pool had not noticed yet.
    await first.close();
    return spares.take(signal);
  }

  async function start(session: Omit<AttachOptions, 'events' | 'policy' | 'proxies' | 'documents'>): Promise<Computer> {
    const { settings, vault, signal } = session;
    const unused = await take(settings, signal);
    try {
      return await createComputer({ tier, isolation: source.isolation }, unused, session, context);
    } catch (error) {
      await unused.close();
      signal.throwIfAborted();
      throw new AgentComputerError('start_failed', `The ${tier} could not be set up: ${vault.scrub(messageOf(error))}`);
    }
  }

  return { source, spares, start };
}
