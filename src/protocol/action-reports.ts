import type { ActionReport } from './batch.ts';

export function describeReport({ note }: ActionReport): string {
  return note ?? '';
}

/** Gives a numbered line to each action of a batch that was done. */
export function describeReports(done: ActionReport[]): string {
  return done.map((report, index) => `${index + 1}. Done. ${describeReport(report)}`.trimEnd()).join('\n');
}
