import { basename } from 'node:path';
import { z } from 'zod';
import { invalidField } from '../base/errors.ts';
import { GivenFileFields } from '../protocol/given-file.ts';
import type { NewFile } from '../sdk/index.ts';

/** Opens a file on the host's own machine. It must refuse any that the host's model should not be able to send away. */
export type OpenLocalFile = (path: string) => Promise<Blob>;

export const FileInput = GivenFileFields.partial()
  .extend({ path: z.string().min(1).max(4096).optional() })
  .refine(({ text, base64, path }) => [text, base64, path].filter((each) => each !== undefined).length === 1, {
    error: 'give one of text, base64 and path',
  })
  .refine(({ name, path }) => name ?? path, { path: ['name'], error: 'is needed with text or base64' });

export function loadFiles(inputs: z.infer<typeof FileInput>[], open: OpenLocalFile | undefined): Promise<NewFile[]> {
  return Promise.all(
    inputs.map(async ({ path, name = basename(path ?? ''), text, base64 = '' }) => {
      if (path === undefined) return { name, content: text ?? Buffer.from(base64, 'base64') };
      if (!open) throw invalidField('path', 'this server cannot see your files. Send the file as text or base64.');
      return { name, content: await open(path) };
    }),
  );
}
