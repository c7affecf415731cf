/**
 * V8 would spend seconds of processor time optimising the start-up code of each short-lived server and PGlite. Code that
 * stays hot is still optimised. Only Node 20 has the flag for JavaScript.
 */
export const LATE_OPTIMISING = [
  '--wasm-tiering-budget=500000000',
  ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=1000000'] : []),
];
