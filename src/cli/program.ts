import { Command, Option } from 'commander';
import { packageVersion } from '../base/version.ts';
import { readOutgoingProxies } from '../guard/outgoing-proxies.ts';
import { flagName } from '../server/config/setting.ts';
import { COMMANDS, type CommandSpec, DATA_SETTINGS, GROUPS } from './commands.ts';
import { loadEnvFile } from './env-file.ts';
import { EXIT } from './exit-codes.ts';
import { createInvocation, type Flags } from './invocation.ts';

const FOOTER = `
Examples:
  agent-computer demo
  agent-computer run "Find the opening hours" --url https://example.com
  agent-computer serve --price 0

Every flag is also a variable (--data-dir is AGENT_COMPUTER_DATA_DIR). All but mcp read .env.
Exit codes: 0 done, 1 failed, 2 bad input, 3 money or a cap, 4 busy or unreachable, 130 interrupted.`;

export function createProgram(): Command {
  const program = new Command('agent-computer')
    .description('Hire an AI agent by the minute, watch it work in an isolated browser, and get a signed receipt.')
    .version(packageVersion())
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage))
    .addHelpText('after', FOOTER);
  for (const [usage, spec] of Object.entries(COMMANDS)) addCommand(program, usage, spec);
  return program;
}

function addCommand(program: Command, usage: string, spec: CommandSpec): void {
  const { summary, flags = {}, settings = DATA_SETTINGS, examples, load } = spec;
  const [first = '', ...rest] = usage.split(' ');
  const group = GROUPS[first];
  const existing = program.commands.find((command) => command.name() === first);
  const parent = existing ?? (group ? program.command(first).description(group) : program);
  const command = parent.command(parent === program ? usage : rest.join(' ')).description(summary);
  addFlags(command, flags, 'Options:');
  addFlags(command, settings, 'Server settings:');
  if (examples)
    command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  agent-computer ${line}`).join('\n')}`);
  command.action(async () => {
    // A host starts `mcp` in whatever project is open, and that project's `.env` was not written for us.
    await loadEnvFile(process.env, first !== 'mcp');
    const proxies = readOutgoingProxies(process.env);
    if (proxies) (await import('../guard/proxied-dispatcher.ts')).proxyGlobalFetch(proxies);
    const invocation = createInvocation({ flags, settings }, command.args, command.optsWithGlobals(), process.env);
    const exitCode = await (await load())(invocation);
    if (typeof exitCode === 'number') process.exitCode = exitCode;
  });
}

function addFlags(command: Command, flags: Flags, heading: string): void {
  for (const [key, { value, isValueOptional, help, repeatable }] of Object.entries(flags)) {
    const argument = isValueOptional ? `[${value}]` : `<${value}>`;
    const option = new Option(
      value ? `${flagName(key)} ${argument}` : flagName(key),
      repeatable ? `${help}; repeatable` : help,
    );
    if (repeatable) option.argParser((next: string, earlier: string[] = []) => [...earlier, next]);
    command.addOption(option.helpGroup(heading));
  }
}
