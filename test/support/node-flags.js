/** V8 would spend seconds of processor time optimising the start-up code of each short-lived PGlite. */
export const LATE_OPTIMISING = '--wasm-tiering-budget=500000000';
