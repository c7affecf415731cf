import { existsSync } from 'node:fs';
import { chmod, cp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PYTHON_MODULES = '/usr/lib/python3/dist-packages';

/** The Debian packages of a desktop, each with a file that shows that it is installed. */
const PACKAGES = {
  xvfb: '/usr/bin/Xvfb',
  openbox: '/usr/bin/openbox',
  tint2: '/usr/bin/tint2',
  lxterminal: '/usr/bin/lxterminal',
  mousepad: '/usr/bin/mousepad',
  thunar: '/usr/bin/thunar',
  chromium: '/usr/lib/chromium/chromium',
  curl: '/usr/bin/curl',
  'dbus-daemon': '/usr/bin/dbus-daemon',
  'at-spi2-core': '/usr/libexec/at-spi2-registryd',
  'python3-dbus': `${PYTHON_MODULES}/dbus`,
  'python3-pil': `${PYTHON_MODULES}/PIL`,
  'python3-xlib': `${PYTHON_MODULES}/Xlib`,
  'adwaita-icon-theme': '/usr/share/icons/Adwaita/index.theme',
  'librsvg2-common': '/usr/share/thumbnailers/librsvg.thumbnailer',
  'fonts-dejavu-core': '/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf',
  'fonts-noto-cjk': '/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc',
  'fonts-noto-color-emoji': '/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf',
};

export const GUEST_ROOT = '/opt/desktop';
export const GUEST_HOME = '/home/agent';

export function missingDesktopPackages(): string[] {
  return Object.entries(PACKAGES).flatMap(([name, file]) => (existsSync(file) ? [] : name));
}

/** Copies the guest's files to a folder that its user can read, because this package's own folder may be private. */
export async function copyGuestFiles(to: string): Promise<void> {
  await cp(fileURLToPath(new URL('guest', import.meta.url)), to, { recursive: true });
  for (const path of ['', ...(await readdir(to, { recursive: true }))]) await chmod(join(to, path), 0o755);
}
