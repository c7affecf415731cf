import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { findJupyterLab } from './installed.js';
import { ordersCsv } from './orders.js';
import { fetchOk, freeAddress, startApp } from './workspace.js';

const TOKEN = 'reed-anchor-3758';

const NOTEBOOK = {
  nbformat: 4,
  nbformat_minor: 5,
  metadata: { kernelspec: { name: 'python3', display_name: 'Python 3 (ipykernel)', language: 'python' } },
  cells: [{ id: 'first', cell_type: 'code', metadata: {}, source: '', outputs: [], execution_count: null }],
};

/** JupyterLab on a folder with `orders.csv` and `analysis.ipynb`, which has one empty cell. Its password is its token. */
export function startJupyterLab() {
  return startApp('JupyterLab', async (workspace) => {
    const files = {
      'notebooks/orders.csv': ordersCsv(),
      'notebooks/analysis.ipynb': JSON.stringify(NOTEBOOK),
      // Without this, the page asks whether it may fetch news.
      'config/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings': JSON.stringify({
        fetchNews: 'false',
        checkForUpdates: false,
      }),
    };
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(workspace.path(path)), { recursive: true });
      writeFileSync(workspace.path(path), text);
    }
    const address = await freeAddress();
    const flags = [
      '--allow-root',
      '--no-browser',
      '--ip=127.0.0.1',
      `--port=${address.port}`,
      '--ServerApp.port_retries=0',
      `--ServerApp.root_dir=${workspace.path('notebooks')}`,
      '--LabApp.news_url=None',
      '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate',
      '--LabApp.extension_manager=readonly',
    ];
    await workspace.serve(findJupyterLab(), flags, {
      env: {
        JUPYTER_TOKEN: TOKEN,
        JUPYTER_CONFIG_DIR: workspace.path('config'),
        JUPYTER_DATA_DIR: workspace.path('data'),
        IPYTHONDIR: workspace.path('ipython'),
      },
      isUp: () => fetchOk(`${address.url}/api/status?token=${TOKEN}`),
    });
    return {
      ...address,
      login: { password: TOKEN },
      loginUrl: `${address.url}/login`,
      /** Opens the lab with no login form. */
      signedInUrl: `${address.url}/lab?token=${TOKEN}`,
      /** Reads from the folder that the lab shows, as in `analysis.ipynb`. */
      readFile: (path, encoding = 'utf8') => readFileSync(workspace.path('notebooks', path), encoding),
    };
  });
}
