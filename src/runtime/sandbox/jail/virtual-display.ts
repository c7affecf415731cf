import type { Screen } from '../../../ports/picture.ts';

/** The space that a window's frame, tabs and address bar take beside the page, with some to spare. */
const WINDOW_MARGIN_PX = 200;

export interface VirtualDisplay {
  xvfb: string;
  /** The size of the pages that are shown on it. */
  page: Screen;
}

/**
 * Returns the words that start an X server, and then run the command that follows them on its display. The server lets
 * in any client that reaches it, so this is only for use in a jail.
 */
export function onVirtualDisplay({ xvfb, page }: VirtualDisplay): string[] {
  // The X pointer rests in the middle of the screen. A window beneath it would be told of a mouse that nobody moves.
  const size = `${2 * (page.width + WINDOW_MARGIN_PX)}x${page.height + WINDOW_MARGIN_PX}x24`;
  const server = `"$0" :0 -displayfd 1 -screen 0 ${size} -dpi 96 -noreset -nolisten tcp -nolisten unix -extension GLX -s 0`;
  // The server prints its display's number once it is ready.
  return ['/bin/sh', '-c', `{ ${server} 3>&- 4>&- & } | read -r _ && DISPLAY=:0 exec "$@"`, xvfb];
}
