import type { Context } from 'hono';
import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { toReadableStream } from '../../base/http/streaming.ts';
import type { Driver } from '../../ports/driver.ts';
import type { Files } from '../../ports/files.ts';
import { FileName, parseInput } from '../../protocol/fields.ts';
import { FileEntry, IfExists, MAX_FILE_BYTES } from '../../protocol/file.ts';
import { limitedBody } from '../http/body.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { drive, HandQuery } from './driving.ts';

export const nameOf = (c: Context): string => parseInput(z.object({ name: FileName }), c.req.param()).name;

/** RFC 8187, which keeps any name out of the header's syntax. */
function attachment(name: string): string {
  const encoded = encodeURIComponent(name.slice(name.lastIndexOf('/') + 1)).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename*=UTF-8''${encoded}`;
}

async function download(c: Context, files: Files): Promise<Response> {
  const { entry, content } = await files.read(nameOf(c));
  // A page chose these bytes, so a browser must never run them on this origin.
  return c.body(toReadableStream(content), 200, {
    'Content-Type': 'application/octet-stream',
    'Content-Length': String(entry.size),
    'Content-Disposition': attachment(entry.name),
    'Content-Security-Policy': 'sandbox',
  });
}

function upload(c: Context, ifExists: IfExists | undefined): (driver: Driver) => Promise<FileEntry> {
  const name = nameOf(c);
  const content = limitedBody(c, MAX_FILE_BYTES);
  return (driver) => driver.writeFile(name, content, c.req.raw.signal, ifExists);
}

const LIST = { method: 'get', answers: { 200: z.object({ files: z.array(FileEntry) }) } } as const;
const READ = { method: 'get', summary: "A file's bytes", answers: { 200: 'application/octet-stream' } } as const;
const WRITE = {
  method: 'put',
  summary: 'Store the raw body as a file, for the upload action',
  query: HandQuery.extend({ ifExists: IfExists.optional() }),
  answers: { 200: FileEntry },
} as const;

export function fileRoutes(services: Services): Route[] {
  const { sessions } = services;
  const ofSession = { access: 'own', admitsMembers: true } as const;
  return [
    route(
      { ...LIST, ...ofSession, path: '/api/sessions/:id/files', summary: "The session's files: uploads and downloads" },
      async ({ c, record }) => c.json({ files: await sessions.files(record).list() }),
    ),
    route({ ...READ, ...ofSession, path: '/api/sessions/:id/files/:name{.+}' }, ({ c, record }) =>
      download(c, sessions.files(record)),
    ),
    route(
      { ...WRITE, ...ofSession, access: 'control', path: '/api/sessions/:id/files/:name{.+}' },
      async ({ c, record, credential, query }) =>
        c.json(await drive(services, { c, record, credential, ...query }, upload(c, query.ifExists))),
    ),
    route(
      { ...LIST, access: 'member', path: '/api/rooms/:id/files', summary: "The room's shared folder" },
      async ({ c, room }) => c.json({ files: await room.computer.files.list() }),
    ),
    route({ ...READ, access: 'member', path: '/api/rooms/:id/files/:name{.+}' }, ({ c, room }) =>
      download(c, room.computer.files),
    ),
    route(
      { ...WRITE, access: 'member', path: '/api/rooms/:id/files/:name{.+}' },
      async ({ c, room, credential, query }) => {
        const record = (await room.computer.waitForStart())?.record;
        if (record)
          return c.json(await drive(services, { c, record, credential, ...query }, upload(c, query.ifExists)));
        if (!(await room.isTrusted())) {
          const message =
            'Until the operator approves this account, a room takes files only while its computer is live.';
          throw new AgentComputerError('forbidden', message);
        }
        // With no computer there is no gate, and nobody to disturb. A lease from the last one has ended.
        if (query.lease !== undefined) room.leases.require(query.lease, credential);
        return c.json(
          await room.computer.files.put(nameOf(c), limitedBody(c, MAX_FILE_BYTES), { ifExists: query.ifExists }),
        );
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/rooms/:id/files/:name{.+}',
        summary: "Delete one file from the room's folder",
        access: 'room-owner',
        answers: { 204: null },
      },
      ({ c, room }) => room.computer.files.remove(nameOf(c)).then(() => c.body(null, 204)),
    ),
  ];
}
