import { chmodSync, existsSync } from 'node:fs';
import { runTool } from './tools.js';

runTool('typescript/bin/tsc', ['-p', 'tsconfig.build.json']);
if (existsSync('dist/cli/main.js')) chmodSync('dist/cli/main.js', 0o755);
