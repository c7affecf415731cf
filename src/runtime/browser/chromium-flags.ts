import { join } from 'node:path';
import type { Screen } from '../../ports/picture.ts';

export const DEFAULT_VIEWPORT = { width: 1280, height: 720, scale: 1 };

/** Full Chromium would show a PDF in a viewer that cannot be read; the headless shell downloads it. */
export const PREFERENCES = {
  path: 'profile/Default/Preferences',
  content: JSON.stringify({
    plugins: { always_open_pdf_externally: true },
    credentials_enable_service: false,
    // A windowed browser would wait for a choice of screen or device, in a dialog that no picture shows.
    hardware: { screen_capture_enabled: false },
    profile: { default_content_setting_values: { usb_guard: 2, serial_guard: 2, hid_guard: 2, bluetooth_guard: 2 } },
    // Full Chromium would offer to go on to a site with a bad certificate, where a model might then type a secret.
    ssl: { error_override_allowed: false },
    // After a page fails to load, it would look for a captive portal through the session's own proxy.
    alternate_error_pages: { enabled: false },
    translate: { enabled: false },
    autofill: { profile_enabled: false, credit_card_enabled: false },
  }),
};

const DISABLED_FEATURES = [
  'AutofillServerCommunication',
  'DialMediaRouteProvider',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'MediaRouter',
  'OptimizationHints',
  // Input is dropped while the last page's picture is held.
  'PaintHolding',
  // Building a new frame for every document doubles the cost of a small page's load.
  'RenderDocument',
  'SpareRendererForSitePerProcess',
  'Translate',
];

const HEADLESS_FLAGS = ['--headless', `--window-size=${DEFAULT_VIEWPORT.width},${DEFAULT_VIEWPORT.height}`];

/** The height of a window's tabs and address bar. */
const TOOLBARS_PX = 87;

/** With `windowedPage`, the browser opens windows that show a page of that size. */
export function chromiumFlags(home: string, hasSandbox: boolean, windowedPage?: Screen): string[] {
  return [
    ...(windowedPage ? windowFlags(windowedPage) : HEADLESS_FLAGS),
    '--remote-debugging-pipe',
    // The headless shell would send no Accept-Language, which some sites refuse.
    '--accept-lang=en-US,en',
    `--user-data-dir=${join(home, 'profile')}`,
    ...(hasSandbox ? [] : ['--no-sandbox']),
    // Only the session's own context gets the real proxy. The browser's background requests go to a name that never
    // resolves.
    '--proxy-server=http://nowhere.invalid',
    '--proxy-bypass-list=<-loopback>',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
    '--webrtc-ip-handling-policy=disable_non_proxied_udp',
    '--disable-quic',
    '--no-startup-window',
    '--no-first-run',
    '--no-default-browser-check',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-component-extensions-with-background-pages',
    '--disable-default-apps',
    '--disable-extensions',
    '--disable-sync',
    '--disable-breakpad',
    '--disable-field-trial-config',
    `--disable-features=${DISABLED_FEATURES.join(',')}`,
    // Without the first, pages fall back to a file input and a download, both of which we support. The second picks a
    // colour from the real screen, where no mouse moves.
    '--disable-blink-features=FileSystemAccessLocal,EyeDropperAPI',
    '--password-store=basic',
    '--use-mock-keychain',
    '--mute-audio',
    '--disable-back-forward-cache',
    '--disable-popup-blocking',
    '--disable-prompt-on-repost',
    '--disable-hang-monitor',
    '--disable-smooth-scrolling',
    '--allow-pre-commit-input',
    '--disable-backgrounding-occluded-windows',
    '--disable-renderer-backgrounding',
    '--enable-unsafe-swiftshader',
    '--force-color-profile=srgb',
    // A headless browser reports that it has no mouse, and pages then hide their hover menus.
    '--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4',
  ];
}

function windowFlags({ width, height }: Screen): string[] {
  return [
    '--ozone-platform=x11',
    '--window-position=0,0',
    `--window-size=${width},${height + TOOLBARS_PX}`,
    // Pictures show only the page, so nobody could answer a question in the window around it.
    '--deny-permission-prompts',
    '--noerrdialogs',
  ];
}
