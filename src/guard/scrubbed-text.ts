import { AgentComputerError } from '../base/errors.ts';
import type { Files } from '../ports/files.ts';
import { boundedBytes } from './bounded-bytes.ts';
import type { SecretVault } from './secret-vault.ts';

const MAX_TEXT_BYTES = 2 * 1024 * 1024;

/** A text file for a model to read. It is read whole, since a secret that is cut in two could not be scrubbed. */
export async function scrubbedText(files: Files, vault: SecretVault, name: string): Promise<string> {
  const tooLarge = (): Error =>
    new AgentComputerError('too_large', `"${name}" is over 2 MB, and cannot be read as text.`);
  const { content } = await files.read(name);
  const text = new TextDecoder().decode(await boundedBytes(content, MAX_TEXT_BYTES, tooLarge));
  if (text.includes('\0')) throw new AgentComputerError('invalid_request', `"${name}" is not UTF-8 text.`);
  return vault.scrub(text);
}
