type Log = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino that the layers use, so that each works alone without it. */
export interface Logger {
  debug: Log;
  info: Log;
  warn: Log;
  error: Log;
  /** The CDP trace is written only to a logger that has this method, and returns true from it. */
  isLevelEnabled?(level: 'debug'): boolean;
}

export const silentLogger: Logger = { debug() {}, info() {}, warn() {}, error() {} };
