import { messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { exitCodeOf } from './exit-codes.ts';
import { createProgram } from './program.ts';
import { printJson, say } from './terminal.ts';

// A reader that has gone, as in `| head`, must not end a server or leave a paid session running.
for (const output of [process.stdout, process.stderr]) output.on('error', ignoreError('writing to a closed output'));

try {
  await createProgram().parseAsync();
} catch (error) {
  // An error with a code has a message written for the user. Any other is a bug, and its stack is the report.
  const isExplained = error instanceof Error && 'code' in error;
  say(isExplained || !(error instanceof Error) ? messageOf(error) : String(error.stack));
  if (isExplained && process.argv.includes('--json') && process.argv[2] !== 'serve')
    printJson({ error: error.code, message: error.message, ...('detail' in error && { detail: error.detail }) });
  process.exitCode = exitCodeOf(error);
}
