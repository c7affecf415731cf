#!/usr/bin/env node
// An MCP host may start this with the oldest Node on the machine. That could not even parse the rest of the program,
// so this file keeps to the syntax of Node 12, and loads the rest after the check.
const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);

if (major > 20 || (major === 20 && minor >= 19)) {
  import('./compiler-settings.ts').then(() => import('./run-program.ts'));
} else {
  const found = `${process.execPath} is ${process.version}`;
  process.stderr.write(`Agent Computer needs Node 20.19 or newer, and ${found}: get one from https://nodejs.org.\n`);
  process.exitCode = 1;
}
