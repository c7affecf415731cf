import { bundle } from '../browser-bundle.js';

// The MCP server writes this into the page that it gives to hosts.
await bundle('embed/mcp-app/page.ts', process.argv[2], 'app.js', 'es');
