import { type Command, Option } from 'commander';
import { AgentComputerError } from '../base/errors.ts';
import { type Flag, keyOf, variableOf } from '../server/config/flags.ts';

/** A command's flags by their camel-case names. A switch is a boolean, and a repeatable flag a list. */
export type Options = Record<string, string | string[] | boolean | undefined>;

export function addFlags(command: Command, flags: Flag[], heading?: string): Command {
  for (const { name, value, help, repeatable } of flags) {
    const option = new Option(value ? `--${name} <${value}>` : `--${name}`, repeatable ? `${help}; repeatable` : help);
    if (repeatable) option.argParser((next: string, earlier: string[] = []) => [...earlier, next]);
    if (heading) option.helpGroup(heading);
    command.addOption(option);
  }
  return command;
}

/** Each flag from the command line, else from its variable. An empty variable counts as unset. */
export function readFlags(flags: Flag[], given: Options, env: NodeJS.ProcessEnv = process.env): Options {
  const entries = flags.map((flag) => [keyOf(flag.name), given[keyOf(flag.name)] ?? fromVariable(flag, env)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function fromVariable({ name, value, repeatable }: Flag, env: NodeJS.ProcessEnv): Options[string] {
  const text = env[variableOf(name)]?.trim();
  if (!text) return undefined;
  if (repeatable) return text.split(',').flatMap((item) => item.trim() || []);
  if (value) return text;
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off)$/i.test(text)) return false;
  throw new AgentComputerError('invalid_setting', `${variableOf(name)} must be true or false.`);
}
