import { type Flag, flagName, parseValue, variableName } from '../server/config/setting.ts';
import { SWITCH } from '../server/config/setting-types.ts';
import { type Environment, parseSettings, readVariable, type Settings } from '../server/config/settings.ts';
import { print, printJson } from './terminal.ts';

/** Flags and their values are keyed by their names in camel case. */
export type Flags = Record<string, Flag>;
export type FlagValues = Record<string, string | string[] | boolean | undefined>;

/** What a command was given. Its own flags are sorted by kind: with a value, with none, or repeatable. */
export interface Invocation {
  args: string[];
  options: Record<string, string>;
  switches: Record<string, boolean>;
  lists: Record<string, string[]>;
  /** These are the server settings from flags and variables, unchecked and without the defaults. */
  givenSettings: FlagValues;
  /** These are the keys of the settings that stood on the command line. */
  typedSettings: string[];
  /** Settings are checked only when they are needed, because a command that has `--server` uses none. */
  readSettings(): Settings;
  /** Prints `value` under `--json`, and otherwise `text`. */
  answer(value: unknown, text: string): void;
}

export function createInvocation(
  { flags, settings }: { flags: Flags; settings: Flags },
  args: string[],
  typed: FlagValues,
  env: Environment,
): Invocation {
  const givenSettings = readFlags(settings, typed, env);
  const nameOf = (key: string): string => (key in typed ? flagName(key) : variableName(key));
  const invocation: Invocation = {
    args,
    options: {},
    switches: {},
    lists: {},
    givenSettings,
    typedSettings: Object.keys(settings).filter((key) => key in typed),
    readSettings: () => parseSettings({ ...givenSettings, env }, nameOf),
    answer(value, text) {
      if (invocation.switches.json) printJson(value);
      else if (text) print(text);
    },
  };
  for (const [key, value] of Object.entries(readFlags(flags, typed, env))) {
    if (typeof value === 'string') invocation.options[key] = value;
    else if (Array.isArray(value)) invocation.lists[key] = value;
    else invocation.switches[key] = value === true;
  }
  return invocation;
}

/** Takes each flag from the command line, or else from its variable. */
function readFlags(flags: Flags, typed: FlagValues, env: Environment): FlagValues {
  const values: FlagValues = {};
  for (const [key, flag] of Object.entries(flags)) {
    const text = readVariable(env, variableName(key));
    const isBare = flag.isValueOptional && typed[key] === true;
    if (key in typed && !isBare) values[key] = typed[key];
    else if (text && flag.repeatable) values[key] = text.split(',').flatMap((item) => item.trim() || []);
    else if (text) values[key] = flag.value ? text : parseValue(SWITCH, text, variableName(key));
  }
  return values;
}
