import type { Context } from 'hono';
import { AgentComputerError } from '../../base/errors.ts';
import { toReadableStream } from '../../base/http/streaming.ts';
import type { GuardedFiles } from '../../documents/documents.ts';
import { SecretVault } from '../../guard/secret-vault.ts';
import type { Files } from '../../ports/files.ts';
import type { FILE_ROUTES } from '../../protocol/api/files.ts';
import { MAX_FILE_BYTES } from '../../protocol/file.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { limitedBody } from '../http/body.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';
import { drive } from './driving.ts';

/** Encodes the name as RFC 8187 says, which keeps any name out of the header's syntax. */
function attachment(name: string): string {
  const encoded = encodeURIComponent(name.slice(name.lastIndexOf('/') + 1)).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename*=UTF-8''${encoded}`;
}

async function download(c: Context, files: Files, name: string): Promise<Response> {
  const { entry, content } = await files.read(name);
  // A page chose these bytes, so a browser must never run them on this origin.
  return c.body(toReadableStream(content), 200, {
    'Content-Type': 'application/octet-stream',
    'Content-Length': String(entry.size),
    'Content-Disposition': attachment(entry.name),
    'Content-Security-Policy': 'sandbox',
  });
}

export function fileHandlers(services: Services): Handlers<typeof FILE_ROUTES> {
  const { sessions, cluster } = services;
  const { documents } = services.runtime;

  /** Secrets are never stored, so there are none to scrub once a session has ended. */
  const guarded = (record: SessionRecord): GuardedFiles => ({
    files: sessions.openFiles(record),
    vault: sessions.findOpen(record.id)?.hire.vault ?? new SecretVault(),
  });

  async function sendPage(c: Context, from: GuardedFiles, name: string, page: number): Promise<Response> {
    const { bytes, mediaType } = await documents.drawPage(from, name, page, c.req.raw.signal);
    return c.body(new Uint8Array(bytes), 200, { 'Content-Type': mediaType });
  }

  const upload: Handlers<typeof FILE_ROUTES>['PUT /api/sessions/:id/files/:name+'] = (call) => {
    const { c, params, query } = call;
    const content = limitedBody(c, MAX_FILE_BYTES);
    return drive(services, call, (driver) => driver.writeFile(params.name, content, c.req.raw.signal, query.ifExists));
  };

  return {
    'GET /api/sessions/:id/files': async ({ record }) => ({ files: await sessions.openFiles(record).list() }),
    'GET /api/sessions/:id/files/:name+': ({ c, record, params }) =>
      download(c, sessions.openFiles(record), params.name),
    'GET /api/sessions/:id/file-text/:name+': ({ c, record, params, query }) =>
      documents.readText(guarded(record), params.name, query, c.req.raw.signal),
    'GET /api/sessions/:id/file-picture/:name+': ({ c, record, params, query }) =>
      sendPage(c, guarded(record), params.name, query.page),
    'PUT /api/sessions/:id/files/:name+': upload,

    'DELETE /api/sessions/:id/files/:name+': ({ record, params }) => {
      if (record.roomId) {
        const message = `This file is in a room's folder: DELETE /api/rooms/${record.roomId}/files/NAME.`;
        throw new AgentComputerError('conflict', message);
      }
      // Each request opens an ended session's folder anew, on any node, and only one may write to it at a time.
      return cluster.exclusive(`files of ${record.id}`, () => sessions.openFiles(record).remove(params.name));
    },

    'GET /api/rooms/:id/files': async ({ room }) => ({ files: await room.computer.files.list() }),
    'GET /api/rooms/:id/files/:name+': ({ c, room, params }) => download(c, room.computer.files, params.name),
    'GET /api/rooms/:id/file-text/:name+': ({ c, room, params, query }) =>
      documents.readText(room.computer, params.name, query, c.req.raw.signal),
    'GET /api/rooms/:id/file-picture/:name+': ({ c, room, params, query }) =>
      sendPage(c, room.computer, params.name, query.page),
    'DELETE /api/rooms/:id/files/:name+': ({ room, params }) => room.computer.files.remove(params.name),

    'PUT /api/rooms/:id/files/:name+': async (call) => {
      const { c, room, caller, params, query } = call;
      const record = (await room.computer.waitForStart())?.record;
      if (record) return upload({ ...call, record, room: undefined });
      if (!(await room.isTrusted())) {
        const message = 'Until the operator approves this account, a room takes files only while its computer is live.';
        throw new AgentComputerError('forbidden', message);
      }
      // With no computer there is no gate, and nobody to disturb. A lease from the last one has ended.
      if (query.lease !== undefined) room.leases.require(query.lease, caller);
      return room.computer.files.put(params.name, limitedBody(c, MAX_FILE_BYTES), { ifExists: query.ifExists });
    },
  };
}
