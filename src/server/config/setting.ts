import { AgentComputerError } from '../../base/errors.ts';
import type { SettingType } from './setting-types.ts';

/** What the command line needs to offer a flag. Its name comes from its key: see `flagName`. */
export interface Flag {
  /** What its value is called. A flag that has none is a switch. */
  value?: string;
  /** The flag may stand with no value, and then keeps that of its variable. */
  isValueOptional?: boolean;
  help: string;
  /** The flag may be given several times, and its variable holds values that are separated by commas. */
  repeatable?: boolean;
}

export interface Setting<Given = unknown, Value = unknown> extends Flag {
  /** Nodes compare this setting, because a difference would make them tell a hirer different things. */
  isShared?: boolean;
  /** Throws `invalid_setting`, with a message that calls the setting by `name`. */
  parse(given: Given | undefined, name: string): Value;
}

/** The key `dataDir` is the flag `--data-dir`, and the variable `AGENT_COMPUTER_DATA_DIR`. */
export const flagName = (key: string): string => `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
export const variableName = (key: string): string => `AGENT_COMPUTER_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

export function invalidSetting(message: string, cause?: unknown): AgentComputerError {
  return new AgentComputerError('invalid_setting', message, { cause });
}

export function parseValue<Given, Value>(type: SettingType<Given, Value>, given: Given, name: string): Value {
  const value = type.read(given);
  if (value === undefined) throw invalidSetting(`${name} must be ${type.expected}.`);
  return value;
}

/** Defines a setting that has a default, which `--help` shows. */
export function setting<Given, Value>(
  type: SettingType<Given, Value>,
  byDefault: NoInfer<Given>,
  help: string,
): Setting<Given, Value> {
  const parse = (given = byDefault, name: string) => parseValue(type, given, name);
  return { value: type.value, help: `${help} (default: ${byDefault})`, parse };
}

export function optional<Given, Value>(
  type: SettingType<Given, Value>,
  help: string,
): Setting<Given, Value | undefined> {
  const parse = (given: Given | undefined, name: string) =>
    given === undefined ? undefined : parseValue(type, given, name);
  return { value: type.value, help, parse };
}

export function repeatable<Given, Value>(type: SettingType<Given, Value>, help: string): Setting<Given[], Value[]> {
  function parse(given: Given[] = [], name: string): Value[] {
    if (!Array.isArray(given)) throw invalidSetting(`${name} must be a list.`);
    return given.map((item) => parseValue(type, item, name));
  }
  return { value: type.value, help, repeatable: true, parse };
}

export const shared = <Entry extends Setting>(entry: Entry): Entry => ({ ...entry, isShared: true });
