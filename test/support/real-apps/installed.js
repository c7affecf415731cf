import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CACHED_JUPYTER = fileURLToPath(new URL('../../../.cache/jupyterlab/bin', import.meta.url));

/** Debian keeps `mariadbd` in a folder that only root has on the PATH. */
export function findProgram(name, ...otherFolders) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin', ...otherFolders];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

export const findJupyterLab = () => process.env.JUPYTER_LAB || findProgram('jupyter-lab', CACHED_JUPYTER);

const CHECKS = {
  'php-cli': () => findProgram('php'),
  'mariadb-server': () => findProgram('mariadbd'),
  wordpress: () => existsSync('/usr/share/wordpress'),
  'wordpress-theme-twentytwentythree': () => existsSync('/usr/share/wordpress/wp-content/themes/twentytwentythree'),
  phpmyadmin: () => existsSync('/usr/share/phpmyadmin'),
  dokuwiki: () => existsSync('/usr/share/dokuwiki'),
  jupyterlab: findJupyterLab,
};

const NEEDS = {
  WordPress: ['php-cli', 'mariadb-server', 'wordpress', 'wordpress-theme-twentytwentythree'],
  phpMyAdmin: ['php-cli', 'mariadb-server', 'phpmyadmin'],
  DokuWiki: ['php-cli', 'dokuwiki'],
  JupyterLab: ['jupyterlab'],
};

/** The packages that an app needs and this machine lacks. `.ci/install-real-apps` installs them all. */
export function missingFor(app) {
  if (!Object.hasOwn(NEEDS, app)) throw new Error(`"${app}" is not one of ${Object.keys(NEEDS).join(', ')}.`);
  return NEEDS[app].filter((name) => !CHECKS[name]());
}
