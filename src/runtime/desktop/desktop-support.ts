import { AgentComputerError } from '../../base/errors.ts';
import type { ComputerSettings, Secrets, Tier } from '../../protocol/computer-settings.ts';

/** What a hire asks of its computer. */
export interface Needs extends ComputerSettings {
  tier?: Tier | undefined;
  secrets?: Secrets | undefined;
  profile?: string | undefined;
  brain?: string | undefined;
}

const CDP_ENGINES = ['stagehand', 'browser-use'];

export function unsupported(field: string, problem: string): AgentComputerError {
  return new AgentComputerError('invalid_request', `${field}: ${problem}`, { detail: { field } });
}

/** Throws for a setting that no kind of desktop supports. */
export function requireDesktopSupport({ secrets = {}, profile, brain, viewport }: Needs): void {
  const bound = Object.keys(secrets).find((name) => !secrets[name]?.domains?.includes('*'));
  if (bound) {
    const problem =
      'a desktop cannot tell which site a field belongs to. Give "domains": ["*"] to let it be typed anywhere, ' +
      'or use the browser tier.';
    throw unsupported(`secrets.${bound}.domains`, problem);
  }
  if (profile) throw unsupported('profile', 'saved logins need the browser tier.');
  if (brain && CDP_ENGINES.includes(brain)) {
    throw unsupported('brain', `${brain} works over CDP, which a desktop does not have. Use the default brain.`);
  }
  if ((viewport?.scale ?? 1) !== 1) throw unsupported('viewport.scale', 'a desktop is drawn at a scale of 1.');
}
