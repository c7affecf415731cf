import { skipWithout } from './programs.ts';
import { missingFor } from './real-apps/index.js';

export * from './real-apps/index.js';

/** Takes any of `WordPress`, `phpMyAdmin`, `DokuWiki` and `JupyterLab`. */
export function skipWithoutApps(...apps) {
  const missing = [...new Set(apps.flatMap(missingFor))];
  return skipWithout(`${missing.join(', ')} (.ci/install-real-apps)`, missing.length === 0);
}
