import { AgentComputerError } from '../base/errors.ts';

export const LIMITS = {
  fileMb: 50,
  /** This counts the parts of an XLSX or DOCX file that are read, and so not its pictures. */
  unzippedMb: 250,
  pages: 2000,
  cells: 2_000_000,
  chars: 20_000_000,
  /** The thread's heap and PDFium's memory may each grow to this size. */
  memoryMb: 512,
  seconds: 60,
};

// These messages speak of "it". The reader puts the file's name before them.

export function overLimit(what: string): AgentComputerError {
  return new AgentComputerError('too_large', `${what}, which is the limit. Split it, or fetch its bytes.`);
}

export function unreadable(problem: string): AgentComputerError {
  return new AgentComputerError('invalid_request', `${problem}.`);
}

/** The file is sound, but of a kind that has no text, such as a picture. */
export function hasNoText(problem: string): AgentComputerError {
  return new AgentComputerError('invalid_request', `${problem}.`, { detail: { hasNoText: true } });
}

export const outOfMemory = (): AgentComputerError => overLimit(`it needs more than ${LIMITS.memoryMb} MB of memory`);

export function requireFewChars(count: number): void {
  if (count > LIMITS.chars) throw overLimit(`it has more than ${LIMITS.chars} characters`);
}

export function requireFewCells(count: number): void {
  if (count > LIMITS.cells) throw overLimit(`it has more than ${LIMITS.cells} cells`);
}
