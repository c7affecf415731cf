import { clip } from '../../base/text.ts';
import type { Screen } from '../../ports/picture.ts';
import { OBSERVATION_CHARS, type Observation, type ObservationQuery } from '../../protocol/observation.ts';
import type { Scrub } from '../browser/observation/element-text.ts';
import { selectPart } from '../browser/observation/paging.ts';
import { Refs } from '../browser/observation/refs.ts';
import type { Guest } from './link/guest.ts';
import type { GuestWindow } from './link/requests.ts';
import { type ShownControl, WindowIndex } from './window-index.ts';
import { viewOf, type WindowControl, type WindowView } from './window-view.ts';

const MAX_TITLE_CHARS = 300;

export interface DesktopView extends WindowView {
  windows: GuestWindow[];
  active: GuestWindow | undefined;
  isCutShort: boolean;
  /** How many times the screen has been drawn on. */
  draws: number;
}

function isChooser(window: GuestWindow | undefined): boolean {
  return /^file-chooser$/i.test(window?.program ?? '');
}

/** Turns the active window into observations, and gives windows and controls ids that are never reused. */
export class DesktopObserver {
  readonly refs = new Refs<ShownControl>();
  /** The reading behind the latest observation. */
  observed: DesktopView | undefined;
  readonly #guest: Guest;
  readonly #screen: Screen;
  readonly #scrub: Scrub;
  #windowIds = new Map<number, string>();
  #lastWindow = 0;

  constructor(guest: Guest, screen: Screen, scrub: Scrub) {
    this.#guest = guest;
    this.#screen = screen;
    this.#scrub = scrub;
  }

  async read(signal: AbortSignal): Promise<DesktopView> {
    const { windows, nodes, ...rest } = (await this.#guest.ask('tree', {}, { signal })).value;
    return { ...viewOf(nodes, this.#screen), windows, active: windows.find(({ active }) => active), ...rest };
  }

  async windows(signal?: AbortSignal): Promise<GuestWindow[]> {
    return (await this.#guest.ask('windows', {}, { signal })).value;
  }

  async observe(query: ObservationQuery, signal: AbortSignal): Promise<Observation> {
    const view = await this.read(signal);
    this.observed = view;
    const url = this.#scrub(view.page?.url ?? '');
    const tabs = this.listAsTabs(view.windows).map((tab) => (tab.active ? { ...tab, url } : tab));
    const frame = { url, title: tabs.find(({ active }) => active)?.title ?? '', tabs };
    const maxChars = query.maxChars ?? OBSERVATION_CHARS;
    const header = clip(this.#headerOf(frame, view), maxChars * 0.4);
    if (view.lines.length === 0) return { ...frame, text: header, elements: [] };
    const index = new WindowIndex(view);
    const refOf = (control: WindowControl): string => this.refs.assignRef(index.sightingOf(control));
    const part = selectPart(view, query, maxChars - header.length - 2, { scrub: this.#scrub, refOf });
    this.refs.touched = [];
    return { ...frame, ...part, text: `${header}\n\n${part.text}`.toWellFormed().replaceAll('\0', ' ') };
  }

  listAsTabs(windows: GuestWindow[]): Observation['tabs'] {
    this.#windowIds = new Map(windows.map(({ id }) => [id, this.#windowIds.get(id) ?? `w${++this.#lastWindow}`]));
    return windows.map(({ id, title, active }) => ({
      id: this.#windowIds.get(id) ?? '',
      url: '',
      title: clip(this.#scrub(title), MAX_TITLE_CHARS).replace(/\p{Cc}/gu, ' '),
      active,
    }));
  }

  #headerOf({ url, title, tabs }: Pick<Observation, 'url' | 'title' | 'tabs'>, view: DesktopView): string {
    const named = tabs.map(({ id, title, active }) => `${id} "${clip(title, 50)}"${active ? ' (active)' : ''}`);
    const lines = [
      `Window: ${view.active ? title : 'none is active'}`,
      url && `URL: ${clip(url, 300)}`,
      `Screen: ${this.#screen.width}x${this.#screen.height}`,
      tabs.length > 0 ? `Windows: ${named.join(', ')}` : 'Open one with launch: terminal, editor, files or browser.',
      view.active && view.lines.length === 0 && 'This window cannot be read as text. Take a screenshot.',
      isChooser(view.active) && 'This is a file chooser. Type a path from the home folder into Name, and a newline.',
      view.page?.isLoading && 'The page is still loading.',
      view.isCutShort && 'The window is too large to read to its end.',
    ];
    return lines.filter(Boolean).join('\n');
  }
}
