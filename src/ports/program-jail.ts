import type { Duplex } from 'node:stream';

export interface ProgramRequest {
  command: string;
  args: string[];
  /** The files and folders that it may read, besides the system's programs and libraries. */
  reads: string[];
  /** The one port of this machine's loopback that it may connect to. */
  port: number;
}

export interface RunningProgram {
  /** Its descriptor 3. */
  socket: Duplex;
  /** Resolves with how it ended, in words. */
  ended: Promise<string>;
  /** Kills it, and resolves when its processes and its files are gone. Safe to repeat. */
  close(): Promise<void>;
}

/** Runs programs that handle untrusted pages, with none of the server's environment and an empty home. */
export interface ProgramJail {
  start(request: ProgramRequest): Promise<RunningProgram>;
}
