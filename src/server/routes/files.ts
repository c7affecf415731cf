import { Readable } from 'node:stream';
import type { Context } from 'hono';
import { z } from 'zod';
import { FileName, parseInput } from '../../protocol/fields.ts';
import { FileEntry, MAX_FILE_BYTES } from '../../protocol/file.ts';
import { limitedBody } from '../http/body.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';
import { drive, Fence } from './driving.ts';

const nameOf = (c: Context): string => parseInput(z.object({ name: FileName }), c.req.param()).name;

/** RFC 8187, which keeps any name out of the header's syntax. */
function attachment(name: string): string {
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename*=UTF-8''${encoded}`;
}

export function fileRoutes({ sessions }: Services): Route[] {
  return [
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/files',
        summary: "The session's files: uploads and downloads",
        access: 'own',
        answers: { 200: z.object({ files: z.array(FileEntry) }) },
      },
      async ({ c, record }) => c.json({ files: await sessions.files(record.id).list() }),
    ),
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/files/:name',
        summary: "A file's bytes",
        access: 'own',
        answers: { 200: 'application/octet-stream' },
      },
      async ({ c, record }) => {
        const { entry, content } = await sessions.files(record.id).read(nameOf(c));
        // A page chose these bytes, so a browser must never run them on this origin.
        return c.body(Readable.toWeb(Readable.from(content)) as ReadableStream, 200, {
          'Content-Type': 'application/octet-stream',
          'Content-Length': String(entry.size),
          'Content-Disposition': attachment(entry.name),
          'Content-Security-Policy': 'sandbox',
        });
      },
    ),
    route(
      {
        method: 'put',
        path: '/api/sessions/:id/files/:name',
        summary: 'Store the raw body as a file, for the upload action',
        access: 'control',
        query: z.object({ fence: Fence.optional() }),
        answers: { 200: FileEntry },
      },
      async ({ c, record, credential, query: { fence } }) => {
        const name = nameOf(c);
        const content = limitedBody(c, MAX_FILE_BYTES);
        const hand = { record, credential, fence };
        return c.json(await drive(sessions, hand, (driver) => driver.writeFile(name, content, c.req.raw.signal)));
      },
    ),
  ];
}
