import { bundle } from '../browser-bundle.js';

const standIns = { './http-video.ts': 'embed/fetched-http-video.ts' };

// With no import or export at the top, each runs as a classic script and as a module.
await bundle('embed/script.ts', process.argv[2], 'embed.js', 'iife', { standIns });
await bundle('embed/frame/page.ts', process.argv[2], 'frame.js', 'iife');
// embed.js imports this module once a visitor may take over.
await bundle('embed/person-parts.ts', process.argv[2], 'input.js', 'es');
await bundle('embed/client/http-video.ts', process.argv[2], 'video.js', 'es');
