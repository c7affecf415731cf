import type { Isolation, Tier } from '../protocol/computer-settings.ts';
import type { EventBody } from '../protocol/event.ts';
import type { StorageState } from '../protocol/storage-state.ts';
import type { Control } from './control.ts';
import type { Frame, Screen } from './picture.ts';

export type ComputerEvent = EventBody<'action' | 'nav' | 'download' | 'error' | 'control'>;

/** Why a computer is gone: `close()` was called, it died, or it passed a resource limit. */
export type ComputerEnd =
  | { reason: 'closed' }
  | { reason: 'resource_limit'; message: string }
  /** `fromInside` means that the computer's user could have caused the loss, as by killing a desktop's agent. */
  | { reason: 'lost'; message: string; fromInside?: boolean };

export interface Computer {
  readonly tier: Tier;
  readonly isolation: Isolation;
  readonly screen: Screen;
  readonly control: Control;
  readonly ended: Promise<ComputerEnd>;
  /** Events are scrubbed of secrets. Returns a function that stops listening. */
  onEvent(listener: (event: ComputerEvent) => void): () => void;
  /** Sends the current picture at once, and then every change. Nothing is captured while nobody listens. */
  onFrame(listener: (frame: Frame) => void): () => void;
  exportStorage(): Promise<StorageState>;
  /** Safe to repeat. Resolves when no process or temporary folder remains. */
  close(): Promise<void>;
}
