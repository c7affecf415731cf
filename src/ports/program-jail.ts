import type { Duplex } from 'node:stream';

export interface ProgramRequest {
  command: string;
  args: string[];
  /** The files and folders that the program may read, besides the system's programs and libraries. */
  reads: string[];
  /** The only loopback port that the program may connect to. */
  port: number;
}

export interface RunningProgram {
  /** The program's file descriptor 3. */
  socket: Duplex;
  /** Resolves with a phrase that says how the program ended. */
  ended: Promise<string>;
  /** Kills the program, and resolves when its processes and files are gone. Safe to repeat. */
  close(): Promise<void>;
}

/** Runs programs that handle untrusted pages, with none of the server's environment and an empty home. */
export interface ProgramJail {
  start(request: ProgramRequest): Promise<RunningProgram>;
}
