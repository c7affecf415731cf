// One job of ten steps on each app. A step names its control by role and name, which every tool turns into its own ref.
// `nth` picks among several matches, from the end if it is negative. `until` is text that shows that the step is over.
import { startDokuWiki, startJupyterLab, startPhpMyAdmin, startWordPress } from '../../test/support/real-apps/index.js';

const open = (url, more) => ({ verb: 'open', url, ...more });
const click = (role, name, more) => ({ verb: 'click', role, name, ...more });
const type = (name, text, more) => ({ verb: 'type', role: /textbox/, name, text, ...more });
const press = (keys, more) => ({ verb: 'press', keys, ...more });

const TITLE = 'Winter opening hours';
const HANDBOOK = 'The gate opens at six.';

export const JOBS = {
  WordPress: {
    start: startWordPress,
    steps: ({ loginUrl, login }) => [
      open(loginUrl),
      type(/^Username/, login.user),
      type(/^Password/, login.password),
      click(/button/, /^Log In/, { until: 'Welcome to WordPress!' }),
      click(/link/, /^Posts$/, { until: 'Storm repairs for April' }),
      click(/link/, /^Add New$/, { until: 'Stick to the top' }),
      type(/^Add title/, TITLE),
      click(/checkbox/, /^Stick to the top/),
      click(/button/, /^Publish$/, { until: 'Are you ready to publish?' }),
      click(/button/, /^Publish$/, { nth: -1, until: 'is now live' }),
    ],
    async isDone({ query }) {
      const found = await query("SELECT ID FROM wp_posts WHERE post_status = 'publish' AND post_title = ?", [TITLE]);
      const [sticky] = await query("SELECT option_value FROM wp_options WHERE option_name = 'sticky_posts'");
      return found.length === 1 && sticky.option_value.includes(`i:${found[0].ID};`);
    },
  },
  phpMyAdmin: {
    start: startPhpMyAdmin,
    steps: ({ loginUrl, login }) => [
      open(loginUrl),
      type(/^Username/, login.user),
      type(/^Password/, login.password),
      click(/button/, /^Log in/, { until: 'General settings' }),
      click(/link/, /^shop$/, { until: 'Create new table' }),
      click(/link/, /^orders$/, { until: 'Showing rows 0 - 24' }),
      click(/button/, /^(>|Next)$/, { until: 'Showing rows 25 - 49' }),
      click(/link/, /^(Delete )?Delete$/, { until: 'Do you really want' }),
      click(/button/, /^OK$/),
      click(/link/, /^orders$/, { until: '169 total' }),
    ],
    async isDone({ query }) {
      const ids = (await query('SELECT id FROM orders')).map(({ id }) => id);
      return ids.length === 169 && !ids.includes(26);
    },
  },
  DokuWiki: {
    start: startDokuWiki,
    steps: ({ url, login }) => [
      open(`${url}/doku.php`),
      click(/link/, /^Log In/, { until: 'Remember me' }),
      type(/^Username/, login.user),
      type(/^Password/, login.password),
      click(/button/, /^Log In/, { until: 'Wiki Writer' }),
      click(/link/, /^handbook$/, { until: 'Unlock the gate' }),
      click(/link/, /^Edit this page/, { until: 'Edit summary' }),
      type(/^(?!Search|\[F\]|Edit summary)/, HANDBOOK),
      type(/^Edit summary/, 'Shorter'),
      click(/button/, /^Save/, { until: 'Last modified' }),
    ],
    isDone: ({ readFile }) =>
      readFile('pages/handbook.txt') === HANDBOOK && readFile('meta/handbook.changes').includes('Shorter'),
  },
  JupyterLab: {
    start: startJupyterLab,
    steps: ({ loginUrl, login }) => [
      open(loginUrl),
      type(/^Password/, login.password),
      click(/button/, /^Log in/, { until: 'analysis.ipynb' }),
      click(/./, /analysis\.ipynb/, { count: 2, until: '| Idle' }),
      type(/^/, 'total = 6 * 7; print(total * 101)', { nth: -1 }),
      press('Shift+Enter', { until: '4242' }),
      type(/^/, 'print(total * 1001)', { nth: -1 }),
      press('Shift+Enter', { until: '42042' }),
      click(/menuitem/, /^File$/, { until: 'Save Notebook' }),
      click(/menuitem/, /^Save Notebook( Ctrl|$)/, { until: 'Saving completed' }),
    ],
    isDone({ readFile }) {
      const outputs = JSON.parse(readFile('analysis.ipynb')).cells.flatMap((cell) => cell.outputs);
      return outputs.flatMap(({ text }) => text).join('') === '4242\n42042\n';
    },
  },
};
