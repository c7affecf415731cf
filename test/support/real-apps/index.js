// Four real web apps, each on loopback in a scratch folder, seeded, and with its calls to the outside turned off.
// This is JavaScript with no test framework in it, so that the benchmarks can start them too.
export { startDokuWiki } from './dokuwiki.js';
export { missingFor } from './installed.js';
export { startJupyterLab } from './jupyterlab.js';
export { ORDERS } from './orders.js';
export { startPhpMyAdmin } from './phpmyadmin.js';
export { POSTS, startWordPress } from './wordpress.js';
