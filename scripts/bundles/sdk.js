import { bundle } from '../browser-bundle.js';

await bundle('sdk/index.ts', process.argv[2], 'sdk.js', 'es');
