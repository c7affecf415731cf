import type { Protocol } from 'devtools-protocol';
import type { ComputerSettings } from '../../protocol/computer-settings.ts';
import type { CdpSession } from './cdp/connection.ts';
import { DEFAULT_VIEWPORT } from './chromium-flags.ts';

const DEVICE_VIEWPORTS = { phone: { width: 390, height: 844 }, tablet: { width: 820, height: 1180 } };
const TOUCH_POINTS = 5;

export interface Emulation extends Pick<ComputerSettings, 'device' | 'locale' | 'timeZone' | 'geolocation'> {
  viewport: { width: number; height: number; scale: number };
  /** Left out, the browser keeps its own, with its client hints. */
  identity?: Pick<Protocol.Emulation.SetUserAgentOverrideRequest, 'userAgent' | 'userAgentMetadata'> | undefined;
}

/** Returns undefined if the settings leave the browser as it is. */
export function planEmulation(settings: ComputerSettings, ownUserAgent: string): Emulation | undefined {
  const { device, locale, timeZone, geolocation, userAgent } = settings;
  const size = settings.viewport ?? (device && DEVICE_VIEWPORTS[device]);
  if (!size && !locale && !timeZone && !geolocation && !userAgent) return undefined;
  const viewport = { ...DEFAULT_VIEWPORT, ...size, scale: settings.viewport?.scale ?? 1 };
  const identity = userAgent ? { userAgent } : device && identityOf(device === 'phone', ownUserAgent);
  return { viewport, device, locale, timeZone, geolocation, identity };
}

/** The same browser, as it names itself on Android. */
function identityOf(mobile: boolean, ownUserAgent: string): Emulation['identity'] {
  const onAndroid = ownUserAgent.replace(/\(.*?\)/, '(Linux; Android 10; K)');
  return {
    userAgent: mobile ? onAndroid.replace(' Safari/', ' Mobile Safari/') : onAndroid,
    userAgentMetadata: { platform: 'Android', platformVersion: '10.0.0', architecture: '', model: 'K', mobile },
  };
}

export function emulate(session: CdpSession, emulation: Emulation): Promise<unknown> {
  const { viewport, device, geolocation } = emulation;
  const { width, height, scale } = viewport;
  // With `mobile`, a page that is wider than the screen would be shrunk, and its pixels no longer be those of actions.
  const metrics = { width, height, screenWidth: width, screenHeight: height, deviceScaleFactor: scale, mobile: false };
  return Promise.all([
    session.send('Emulation.setDeviceMetricsOverride', metrics),
    device && session.send('Emulation.setScrollbarsHidden', { hidden: true }),
    geolocation && session.send('Emulation.setGeolocationOverride', { accuracy: 20, ...geolocation }),
    emulateInFrame(session, emulation),
  ]);
}

/** A frame in another process needs its own overrides. One that shares a process may refuse them as already set. */
export function emulateInFrame(
  session: CdpSession,
  { identity, device, locale, timeZone }: Emulation,
): Promise<unknown> {
  return Promise.allSettled([
    (identity || locale) &&
      session.send('Emulation.setUserAgentOverride', { userAgent: '', ...identity, acceptLanguage: locale }),
    device && session.send('Emulation.setTouchEmulationEnabled', { enabled: true, maxTouchPoints: TOUCH_POINTS }),
    locale && session.send('Emulation.setLocaleOverride', { locale }),
    timeZone && session.send('Emulation.setTimezoneOverride', { timezoneId: timeZone }),
  ]);
}
