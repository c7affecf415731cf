export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export const percentile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.ceil(numbers.length * share) - 1];

export const verdict = (isMet) => (isMet ? 'met' : 'missed');

export function tableOf(heading, rows) {
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

export const ms = (time) => `${time.toFixed(time < 100 ? 1 : 0)} ms`;

export const spread = (times) => [median(times), percentile(times, 0.95), Math.max(...times)].map(ms).join(', ');

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { tookMs: performance.now() - start, result };
}
