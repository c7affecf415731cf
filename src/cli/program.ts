import { Command } from 'commander';
import { packageVersion } from '../base/version.ts';
import { COMMANDS, type CommandSpec, GROUPS } from './commands.ts';
import { loadEnvFile } from './env-file.ts';
import { EXIT } from './exit-codes.ts';
import { addFlags, type Options, readFlags } from './options.ts';

const FOOTER = `
Examples:
  agent-computer demo
  agent-computer run "Find the opening hours" --url https://example.com
  agent-computer serve --price 0

Every flag is also a variable (--data-dir is AGENT_COMPUTER_DATA_DIR). All but mcp read .env.
Exit codes: 0 done, 1 failed, 2 bad input, 3 money or a cap, 4 busy or unreachable, 130 interrupted.`;

export interface Invocation {
  args: string[];
  options: Options;
  /** The flags of `serve`, for a command that may start a server or open its data folder. */
  settings: Options;
  /** Those of them that stood on the command line. */
  typedSettings: string[];
}

export function createProgram(): Command {
  const program = new Command('agent-computer')
    .description('Hire an AI agent by the minute, watch it work in an isolated browser, and get a signed receipt.')
    .version(packageVersion())
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage))
    .addHelpText('after', FOOTER);
  for (const spec of COMMANDS) addCommand(program, spec);
  return program;
}

function addCommand(
  program: Command,
  { usage, summary, flags = [], settings = [], examples, load }: CommandSpec,
): void {
  const [first = '', ...rest] = usage.split(' ');
  const group = GROUPS[first];
  const existing = program.commands.find((command) => command.name() === first);
  const parent = group ? (existing ?? program.command(first).description(group)) : program;
  const command = parent.command(group ? rest.join(' ') : usage).description(summary);
  addFlags(addFlags(command, flags), settings, 'Server settings:');
  if (examples)
    command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  agent-computer ${line}`).join('\n')}`);
  command.action(async () => {
    // A host starts `mcp` in whatever project is open, and that project's `.env` was not written for us.
    await loadEnvFile(process.env, usage !== 'mcp');
    const given = command.opts<Options>();
    const invocation = {
      args: command.args,
      options: readFlags(flags, given),
      settings: readFlags(settings, given),
      typedSettings: Object.keys(readFlags(settings, given, {})),
    };
    process.exitCode = await (await load())(invocation);
  });
}
