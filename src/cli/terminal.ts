import { EXIT } from './exit-codes.ts';

/** Text from pages and models must not move the cursor, set the title or write to the clipboard. */
function withoutControlCharacters(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '\uFFFD');
}

/** Progress and errors go to stderr, so that stdout holds the answer alone. */
export function say(text: string): void {
  process.stderr.write(`${withoutControlCharacters(text)}\n`);
}

export function print(text: string): void {
  process.stdout.write(`${withoutControlCharacters(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

/** Pads the cells so that the columns line up. */
export function formatTable(rows: (string | null | undefined)[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  const lines = rows.map((row) => row.map((cell, column) => (cell ?? '').padEnd(widths[column] ?? 0)).join('  '));
  return lines.map((line) => line.trimEnd()).join('\n');
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const SAME_SIGNAL_MS = 1000;

/** Aborts on Ctrl+C. A second one exits at once, unless it is only npm passing on the first. */
export function createStopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      firstAt ??= Date.now();
      if (Date.now() - firstAt > SAME_SIGNAL_MS) process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}
