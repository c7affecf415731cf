import module from 'node:module';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';

const OPTIMISE_AFTER_MS = 60_000;

// From version 22, Node can keep compiled code between starts. Its usual folder is in /tmp, where others could write.
// If this folder cannot be written, Node goes on without a cache.
const { enableCompileCache } = module as { enableCompileCache?(folder: string): unknown };
enableCompileCache?.(fileURLToPath(new URL('../../.cache/compiled', import.meta.url)));

// V8 would spend a second of a core and 50 MB on optimising the built-in database's start-up code. So for a while it may
// optimise only a function that no module has, and after that only what stays hot.
setFlagsFromString('--wasm-tiering-budget=500000000 --wasm-tier-up-filter=9999999');
setTimeout(() => setFlagsFromString('--wasm-tier-up-filter=-1'), OPTIMISE_AFTER_MS).unref();
