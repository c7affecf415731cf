import type { CdpSession } from './cdp/connection.ts';

export interface Emulation {
  viewport: { width: number; height: number; scale: number };
  userAgent: string;
  locale?: string | undefined;
  timeZone?: string | undefined;
}

export function emulate(session: CdpSession, emulation: Emulation): Promise<unknown> {
  const { width, height, scale } = emulation.viewport;
  const screen = { screenWidth: width, screenHeight: height };
  return Promise.all([
    session.send('Emulation.setDeviceMetricsOverride', {
      width,
      height,
      deviceScaleFactor: scale,
      mobile: false,
      ...screen,
    }),
    emulateInFrame(session, emulation),
  ]);
}

/** A frame in another process needs its own overrides. One that shares a process may refuse them as already set. */
export function emulateInFrame(session: CdpSession, { userAgent, locale, timeZone }: Emulation): Promise<unknown> {
  return Promise.allSettled([
    locale && session.send('Emulation.setUserAgentOverride', { userAgent, acceptLanguage: locale }),
    locale && session.send('Emulation.setLocaleOverride', { locale }),
    timeZone && session.send('Emulation.setTimezoneOverride', { timezoneId: timeZone }),
  ]);
}
