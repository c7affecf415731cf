import type { AddressPolicy } from '../../guard/address-policy.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { Files } from '../../ports/files.ts';
import type { Frame, Screen } from '../../ports/picture.ts';
import type { ComputerSettings, Isolation } from '../../protocol/computer-settings.ts';
import type { ComputerEvents } from '../gate/computer-events.ts';
import type { Surface } from '../gate/surface.ts';
import type { Footprint } from '../sandbox/limits/limit-watch.ts';

export const DEFAULT_SCREEN: Screen = { width: 1280, height: 720 };

/** What a session brings to a desktop. */
export interface Engagement {
  files: Files;
  vault: SecretVault;
  settings: ComputerSettings;
  policy: AddressPolicy;
  events: ComputerEvents;
  signal: AbortSignal;
}

/** A desktop that belongs to one session. */
export interface EngagedDesktop {
  surface: Surface;
  screen: Screen;
  /** The session's files as the gate should see them, if the desktop keeps a copy in step. */
  files?: Files;
  /** The current picture at once, then every change. Nothing is captured while nobody listens. */
  onFrame(listener: (frame: Frame) => void): () => void;
  /** Its last chance to save work, before it is closed. */
  finish?(): Promise<void>;
}

export interface Loss {
  message: string;
  /** Whoever uses the desktop could have caused it, as by killing its agent. */
  fromInside: boolean;
}

/** A running desktop that no session has used. */
export interface Desktop {
  /** Absent if it is another machine, or one of a fixed size. */
  footprint?: Footprint | undefined;
  /** Resolves if it dies or stops answering. */
  exited: Promise<Loss>;
  engage(engagement: Engagement): Promise<EngagedDesktop>;
  /** Safe to repeat. */
  close(): Promise<void>;
}

/** Where a runtime's desktops come from. */
export interface DesktopSource {
  isolation: Isolation;
  /** Throws `invalid_request` for a setting that only this source cannot honour. */
  requireSupport?(settings: ComputerSettings): void;
  /** Throws `start_failed`. With no screen, it has the source's own size. */
  launch(signal: AbortSignal, screen?: Screen): Promise<Desktop>;
  close(): Promise<void>;
}
