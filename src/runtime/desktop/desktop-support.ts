import { invalidField } from '../../base/errors.ts';
import type { ComputerRequirements } from '../pool/computer-source.ts';
import type { CuaOptions } from './cua/cua-client.ts';

export interface DesktopOptions {
  /** Where desktops come from: a jail by default. */
  kind?: 'jail' | 'vm' | 'cua' | 'off' | undefined;
  /** How many unused desktops are kept started: none by default. */
  warm?: number | undefined;
  cua?: CuaOptions | undefined;
  /** Where `doctor --fix` put the VM's kernel: `~/.cache/agent-computer/vm` by default. */
  vmDir?: string | undefined;
  /** `tcg`, the default, emulates the processor. */
  vmAccelerator?: 'tcg' | 'kvm' | undefined;
}

const CDP_ENGINES = ['stagehand', 'browser-use'];

/** Throws for a setting that no kind of desktop supports. */
export function requireDesktopSupport(needs: ComputerRequirements): void {
  const { secrets = {}, brain, viewport } = needs;
  const emulated = (['device', 'userAgent', 'geolocation', 'permissions'] as const).find((name) => needs[name]);
  if (emulated) throw invalidField(emulated, 'this needs the browser tier.');
  if (needs.signRequests) {
    const problem = "a desktop's other programs share its browser's proxy, and would lose HTTPS. Use the browser tier.";
    throw invalidField('signRequests', problem);
  }
  const bound = Object.keys(secrets).find((name) => !secrets[name]?.domains?.includes('*'));
  if (bound) {
    const problem =
      'a desktop cannot tell which site a field belongs to. Give "domains": ["*"] to let it be typed anywhere, ' +
      'or use the browser tier.';
    throw invalidField(`secrets.${bound}.domains`, problem);
  }
  if (brain && CDP_ENGINES.includes(brain)) {
    throw invalidField('brain', `${brain} works over CDP, which a desktop does not have. Use the default brain.`);
  }
  if ((viewport?.scale ?? 1) !== 1) throw invalidField('viewport.scale', 'a desktop is drawn at a scale of 1.');
}
