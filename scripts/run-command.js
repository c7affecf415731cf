import { pathToFileURL } from 'node:url';
import { cli, setUp } from './set-up.js';
import { run } from './tools.js';

setUp();

// `npm start -- --price 0` serves; `npm start -- demo` runs another command.
const args = process.argv.slice(2);
const command = args[0] === undefined || args[0].startsWith('-') ? ['serve', ...args] : args;
const namesBrowser =
  args.some((arg) => /^--(chromium|remote-cdp|steel-url)(=|$)/.test(arg)) ||
  ['REMOTE_CDP', 'STEEL_URL'].some((name) => process.env[`AGENT_COMPUTER_${name}`]);
if (['serve', 'demo', 'run'].includes(command[0]) && !namesBrowser) {
  // The desktop's packages are many, so they are installed only for someone who asks for that tier.
  const desktop = /--desktop[ =](\w+)/.exec(args.join(' '))?.[1] ?? process.env.AGENT_COMPUTER_DESKTOP ?? 'off';
  const env = { ...process.env, AGENT_COMPUTER_DESKTOP: desktop };
  run(process.execPath, [cli, 'doctor', '--fix'], { stdio: ['inherit', 2, 2], env });
}

// In this process, so that signals reach the server itself.
process.argv = [process.execPath, cli, ...command];
await import(pathToFileURL(cli).href);
