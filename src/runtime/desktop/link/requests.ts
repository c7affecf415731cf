import { z } from 'zod';
import type { App } from '../../../protocol/action.ts';

const Id = z.int().min(0);
const Length = z
  .int()
  .min(-(2 ** 31))
  .max(2 ** 31);
/** The guest counts code points, each of which may take two UTF-16 units here. */
const text = (codePoints: number) => z.string().max(codePoints * 2);

const GuestWindow = z.object({
  id: Id,
  title: text(4096),
  program: text(4096),
  pid: Id,
  active: z.boolean(),
  centre: z.object({ x: Length, y: Length }),
});
export type GuestWindow = z.infer<typeof GuestWindow>;
const Windows = z.array(GuestWindow).max(100);

const Box = z.tuple([Length, Length, Length, Length]);

/** One object of AT-SPI's tree. They come in reading order. */
const GuestNode = z.object({
  id: Id,
  depth: z.int().min(0).max(100),
  role: text(64),
  name: text(2000),
  states: z.array(z.string().max(20)).max(20),
  box: Box,
  text: text(200_000).optional(),
  url: text(2000).optional(),
  /** The limits of a field for a number. */
  min: text(2000).optional(),
  max: text(2000).optional(),
  /** A heading's rank. */
  level: z.int().optional(),
  /** The column of a web page's cell, and how many rows it spans. */
  cell: z.tuple([Id, Id]).optional(),
});
export type GuestNode = z.infer<typeof GuestNode>;

/** A file chooser that the browser has asked for. Its window has the same `pid`. */
const GuestChooser = z.object({ pid: Id, action: z.enum(['open', 'save', 'folder']), takesMany: z.boolean() });
export type GuestChooser = z.infer<typeof GuestChooser>;

const GuestFile = z.object({ name: text(1024), size: z.int().min(0), version: z.string().max(100) });
export type GuestFile = z.infer<typeof GuestFile>;

const GuestHome = z.object({
  files: z.array(GuestFile).max(2000),
  /** The names of entries that are never copied, such as links. */
  skipped: z.array(text(1024)).max(100),
  isCutShort: z.boolean(),
});
export type GuestHome = z.infer<typeof GuestHome>;

/** `modifiers` holds exactly those keys down, and `key` taps a keysym. */
export type InputEvent =
  | ['modifiers' | 'key' | 'pause', number]
  | ['move', x: number, y: number]
  | ['button', button: number, isDown: boolean]
  | ['release'];

type None = Record<string, never>;

/** Every request that the host can make. The guest never speaks first, so the host long-polls for events. */
export interface Requests {
  start: { width: number; height: number; patience: number; maxTasks: number };
  ping: None;
  configure: { timeZone: string; locale: string; proxyKey: string; pageScript: string };
  launch: { app: App };
  windows: None;
  activate: { id: number };
  close: { id: number };
  hideWindows: None;
  settle: { quietMs: number; maxMs: number };
  input: { events: InputEvent[] };
  paste: { keys: InputEvent[]; keep: boolean };
  copy: { keys: InputEvent[]; keep: boolean };
  frame: { after?: number | undefined };
  tree: None;
  at: { within: number; x: number; y: number };
  firstLetter: { id: number };
  reveal: { id: number };
  scrollTo: { id: number; x: number; y: number };
  choose: { id: number };
  choosers: None;
  /** Answered with the indexes of the names that are not files of the home. */
  missingFiles: { names: string[] };
  giveFiles: { pid: number; names: string[] };
  /** Folders that tools fill, such as `node_modules`, are listed only with `withBulk`. */
  files: { hidden: string[]; withBulk: boolean };
  read: { name: string; offset: number };
  write: { offset: number; name?: string };
  /** Starts the browser with no window. It is answered with the id of a connection to its DevTools pipe. */
  keepBrowser: None;
  accept: None;
  receive: { id: number };
  send: { id: number };
  hangUp: { id: number };
}

/** Requests that are not listed here are answered with null. */
export const ANSWERS = {
  windows: Windows,
  frame: Id,
  at: z.array(Id).max(100),
  tree: z.object({ windows: Windows, nodes: z.array(GuestNode).max(10_000), isCutShort: z.boolean(), draws: Id }),
  firstLetter: Box,
  choosers: z.array(GuestChooser).max(8),
  missingFiles: z.array(Id).max(100),
  files: GuestHome,
  write: z.string().max(100),
  keepBrowser: Id,
  accept: Id,
} satisfies Partial<Record<keyof Requests, z.ZodType>>;

export type Answer<Op> = Op extends keyof typeof ANSWERS ? z.infer<(typeof ANSWERS)[Op]> : null;
