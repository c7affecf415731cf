import { join } from 'node:path';
import { AgentComputerError } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { type AddressPolicy, parseAllowedAddress } from '../../guard/address-policy.ts';
import { openRuntime, type Remote, type Runtime } from '../../runtime/index.ts';
import { readSystem } from '../../runtime/sandbox/machine/system.ts';
import { parseDesktopOptions } from '../config/desktop.ts';
import type { Settings } from '../config/settings.ts';
import { isLoopback } from '../http/host-check.ts';
import type { DemoShop } from '../pages/demo-shop/shop.ts';

/** Decides which addresses computers may reach, and the server too when it fetches for a user. */
export function buildAddressPolicy(
  { allowPrivate, allowUnresolved, webrtcAddress }: Settings,
  ownPort: number,
  shop: DemoShop | undefined,
): AddressPolicy {
  // Behind NAT the machine's public address is on none of its interfaces.
  const addresses = webrtcAddress ? [webrtcAddress] : [];
  return {
    allowPrivate: [...allowPrivate.map(parseAllowedAddress), ...(shop ? [shop.endpoint] : [])],
    allowUnresolved,
    own: { ports: [ownPort], addresses },
  };
}

export async function openComputers(
  settings: Settings,
  { policy, logger, isRealMoney }: { policy: AddressPolicy; logger: Logger; isRealMoney: boolean },
): Promise<Runtime> {
  const { maxSessions, warm, memoryLimitMb, cpuLimitS, processLimit, diskLimitMb } = settings;
  const limits = { maxSessions, memoryLimitMb, cpuLimitS, processLimit, diskLimitMb };
  const browsers = { warm, trustCa: settings.trustCa, chromiumPath: settings.chromium, remote: chooseRemote(settings) };
  const workDir = join(settings.dataDir, 'computers');
  const desktop = parseDesktopOptions(settings);
  const runtime = await openRuntime({ ...browsers, ...limits, desktop, policy, workDir, logger, env: settings.env });
  const risk = describeRisk(runtime, settings, isRealMoney);
  if (risk) {
    await runtime.close();
    throw new AgentComputerError('invalid_setting', risk);
  }
  const { missing } = runtime.desktop;
  if (missing && desktop.kind !== 'off') logger.info({ missing }, 'The desktop tier is not offered.');
  return runtime;
}

function chooseRemote({ remoteCdp, steelUrl }: Settings): Remote | undefined {
  if (steelUrl) return { kind: 'steel', url: steelUrl };
  return remoteCdp ? { kind: 'cdp', url: remoteCdp } : undefined;
}

/** Says why these computers must not serve strangers, if the settings would let strangers hire them. */
function describeRisk(runtime: Runtime, settings: Settings, isRealMoney: boolean): string | undefined {
  const isExposed = isRealMoney || settings.publicUrl !== undefined || !isLoopback(settings.host);
  if (!isExposed || settings.allowUnjailed) return undefined;
  if (settings.desktop === 'cua') {
    const risk = 'Every hirer gets the same cua machine, with its network and whatever the last one left on it';
    return `${risk}. To serve other machines or real money, add --allow-unjailed.`;
  }
  if (runtime.isolation === 'jail') return undefined;
  const { platform, isContainer } = readSystem();
  // Nothing that runs inside a container can loosen the container, and the note names the flags that do.
  const onLinux = isContainer ? 'give the container what a jail needs' : 'run "agent-computer doctor --fix"';
  const remedy =
    runtime.isolation === 'remote' ? 'use local ones' : platform === 'linux' ? onLinux : 'serve from Linux';
  return (
    `With another --host, a --public-url or real money, browsers need a jail: ${remedy}, ` +
    `or accept the risk with --allow-unjailed. ${runtime.isolationNote}`
  );
}
