import { invalidField } from '../../base/errors.ts';
import type { ComputerSettings, Secrets, Tier } from '../../protocol/computer-settings.ts';

/** What a hire asks of its computer. */
export interface ComputerRequirements extends ComputerSettings {
  tier?: Tier | undefined;
  secrets?: Secrets | undefined;
  profile?: string | undefined;
  brain?: string | undefined;
}

const CDP_ENGINES = ['stagehand', 'browser-use'];

/** Throws for a setting that no kind of desktop supports. */
export function requireDesktopSupport({ secrets = {}, profile, brain, viewport }: ComputerRequirements): void {
  const bound = Object.keys(secrets).find((name) => !secrets[name]?.domains?.includes('*'));
  if (bound) {
    const problem =
      'a desktop cannot tell which site a field belongs to. Give "domains": ["*"] to let it be typed anywhere, ' +
      'or use the browser tier.';
    throw invalidField(`secrets.${bound}.domains`, problem);
  }
  if (profile) throw invalidField('profile', 'saved logins need the browser tier.');
  if (brain && CDP_ENGINES.includes(brain)) {
    throw invalidField('brain', `${brain} works over CDP, which a desktop does not have. Use the default brain.`);
  }
  if ((viewport?.scale ?? 1) !== 1) throw invalidField('viewport.scale', 'a desktop is drawn at a scale of 1.');
}
