import { requireNode } from './node-version.js';

requireNode();
// An old Node could not even parse the rest, so it is loaded after the check.
import('./run-command.js');
