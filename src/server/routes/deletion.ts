import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { Session } from '../../protocol/session.ts';
import { eraseSession } from '../../sessions/erasure.ts';
import { deleteRecording } from '../../sessions/recording.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { nameOf } from './files.ts';

const DELETE = { method: 'delete', access: 'own', answers: { 204: null } } as const;

function requireEnded({ endedAt }: SessionRecord): void {
  if (endedAt) return;
  throw new AgentComputerError(
    'session_not_ended',
    'This session is still running. Stop it first, and keep its receipt.',
  );
}

/** What a hirer can take back: the whole session, a file, the recording, or its being public. */
export function deletionRoutes(services: Services): Route[] {
  const { sessions, cluster, logger } = services;
  return [
    route(
      {
        ...DELETE,
        path: '/api/sessions/:id',
        summary: "Erase an ended session's task, log, results, files, recording and receipt; safe to repeat",
        admitsErased: true,
      },
      async ({ c, record }) => {
        requireEnded(record);
        await eraseSession(services, record.id);
        logger.info({ sessionId: record.id }, 'session erased');
        return c.body(null, 204);
      },
    ),
    route(
      { ...DELETE, path: '/api/sessions/:id/files/:name{.+}', summary: 'Delete one file' },
      async ({ c, record }) => {
        if (record.roomId) {
          const message = `This file is in a room's folder: DELETE /api/rooms/${record.roomId}/files/NAME.`;
          throw new AgentComputerError('conflict', message);
        }
        const remove = (): Promise<void> => sessions.removeFile(record, nameOf(c));
        // Any node can serve an ended session's files.
        await (cluster?.exclusive(`files of ${record.id}`, remove) ?? remove());
        return c.body(null, 204);
      },
    ),
    route(
      {
        ...DELETE,
        path: '/api/sessions/:id/recording',
        summary: "Delete an ended session's recording; safe to repeat",
      },
      async ({ c, record }) => {
        requireEnded(record);
        await deleteRecording(services, record.id);
        return c.body(null, 204);
      },
    ),
    route(
      {
        method: 'patch',
        path: '/api/sessions/:id',
        summary: 'Unpublish a session, and cut off those who watch it without a token',
        access: 'own',
        body: z.strictObject({
          visibility: z.literal('private', 'must be "private": only a hire can make a session public'),
        }),
        answers: { 200: Session },
      },
      async ({ c, record }) => {
        await sessions.unpublish(record.id);
        return c.json(await sessions.summary({ ...record, visibility: 'private' }));
      },
    ),
  ];
}
