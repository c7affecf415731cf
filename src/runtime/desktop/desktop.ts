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
export interface AttachOptions {
  files: Files;
  vault: SecretVault;
  settings: ComputerSettings;
  policy: AddressPolicy;
  events: ComputerEvents;
  signal: AbortSignal;
}

/** A desktop that belongs to one session. */
export interface AttachedDesktop {
  surface: Surface;
  screen: Screen;
  /** The files that drivers should use, if the desktop keeps its own copy of the session's files in sync. */
  files?: Files;
  /** Sends the current picture at once, and then every change. Nothing is captured while nobody listens. */
  onFrame(listener: (frame: Frame) => void): () => void;
  /** Saves the desktop's work for the last time, before it is closed. */
  finish?(): Promise<void>;
}

export interface DesktopLoss {
  message: string;
  /** Whether the desktop's user could have caused the loss, for example by killing its agent. */
  fromInside: boolean;
}

/** A running desktop that no session has used. */
export interface Desktop {
  /** This is absent for a remote machine and for a VM of a fixed size, whose use is not watched. */
  footprint?: Footprint | undefined;
  /** Resolves if the desktop dies or stops answering. */
  exited: Promise<DesktopLoss>;
  attach(attachOptions: AttachOptions): Promise<AttachedDesktop>;
  /** Safe to repeat. */
  close(): Promise<void>;
}

/** Where a runtime's desktops come from. */
export interface DesktopSource {
  isolation: Isolation;
  /** Throws `invalid_request` for a setting that only this source cannot honour. */
  requireSupport?(settings: ComputerSettings): void;
  /** Throws `start_failed`. Without `screen`, the desktop has the source's default size. */
  launch(signal: AbortSignal, screen?: Screen): Promise<Desktop>;
  close(): Promise<void>;
}
