export const EXIT = { ok: 0, failed: 1, usage: 2, money: 3, busy: 4, interrupted: 130 } as const;

const BY_CODE: [number, RegExp][] = [
  [EXIT.usage, /^(invalid_request|invalid_playbook|no_model|model_not_allowed)$/],
  [EXIT.money, /^(payment_\w+|insufficient_funds|price_changed|\w+_exceeded|wallet_frozen)$/],
  [EXIT.busy, /^(unreachable|at_capacity|rate_limited|shutting_down|\w+_unavailable|control_held|data_dir_locked)$/],
];

export function exitCodeOf(error: unknown): number {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  return BY_CODE.find(([, codes]) => codes.test(code))?.[0] ?? EXIT.failed;
}
