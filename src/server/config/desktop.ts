import type { DesktopOptions } from '../../runtime/index.ts';
import { invalidSetting } from './setting.ts';
import type { Settings } from './settings.ts';

export function parseDesktopOptions(settings: Settings): DesktopOptions {
  const { cuaUrl: url, cuaContainer: containerName, env } = settings;
  if ((settings.desktop === 'cua') !== Boolean(url)) throw invalidSetting('--desktop cua and --cua-url go together.');
  // There is one such machine, so none is kept ready.
  if (url) return { kind: 'cua', cua: { url, containerName, apiKey: env.CUA_API_KEY } };
  const { desktop: kind, warmDesktops: warm, vmDir, vmAccelerator } = settings;
  return { kind, warm, vmDir, vmAccelerator };
}
