import type { HttpBindings } from '@hono/node-server';
import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { IceServer } from '../../protocol/session.ts';
import { createIceServers } from '../config/video.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { admitToVideo } from './video.ts';

const MAX_OFFER_BYTES = 128 * 1024;
/** Time for a session's last frame to go out. */
const FAREWELL_MS = 4000;

function linksOf({ urls, username, credential }: IceServer): string[] {
  const secrets = `username=${JSON.stringify(username)}; credential=${JSON.stringify(credential)}`;
  return urls.map((url) => `<${url}>; rel="ice-server"; ${secrets}`);
}

export function whepRoutes(services: Services): Route[] {
  const { settings, sessions } = services;
  const peers = new Map<string, AbortController>();
  // werift finds a free port and binds it in two steps, so two offers at once would take the same one.
  let lastAnswer: Promise<unknown> = Promise.resolve();

  /** A peer that has connected ends with the video. This is for one that has not. */
  function endWithSession(id: string, life: AbortController): void {
    const { signal } = sessions.requireOpen(id);
    const end = (): unknown => setTimeout(() => life.abort(), FAREWELL_MS).unref();
    signal.addEventListener('abort', end, { once: true, signal: life.signal });
  }

  return [
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/whep',
        summary: 'Live video over WebRTC: send an SDP offer, as WHEP describes',
        access: 'watch',
        body: z.string(),
        bodyType: 'application/sdp',
        maxBodyBytes: MAX_OFFER_BYTES,
        answers: { 201: 'application/sdp' },
      },
      async ({ c, record, credential, body: offer }) => {
        const life = new AbortController();
        const join = admitToVideo(services, { record, credential, life });
        if (peers.size >= settings.maxWebrtcViewers) {
          life.abort();
          throw new AgentComputerError('too_many_viewers', 'This server takes no more WebRTC viewers. Watch /video.');
        }
        const location = `/api/sessions/${record.id}/whep/${newId('vwr')}`;
        peers.set(location, life);
        life.signal.addEventListener('abort', () => peers.delete(location));
        try {
          endWithSession(record.id, life);
          const { answerOffer } = await import('../../media/whep.ts');
          const reached = (c.env as HttpBindings).incoming.socket.localAddress?.replace(/^::ffff:/, '') ?? '127.0.0.1';
          const { webrtcAddress, webrtcPorts: ports } = settings;
          const where = { address: webrtcAddress ?? reached, bindAddress: webrtcAddress ? undefined : reached, ports };
          const answering = lastAnswer.then(() => answerOffer({ offer, ...where, join, life }));
          if (ports) lastAnswer = answering.catch(() => {});
          const answer = await answering;
          const links = createIceServers(settings, record.id).flatMap(linksOf);
          for (const link of links) c.header('Link', link, { append: true });
          return c.body(answer, 201, { 'Content-Type': 'application/sdp', Location: location });
        } catch (error) {
          life.abort();
          throw error;
        }
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/sessions/:id/whep/:viewerId',
        summary: 'End a WebRTC viewer',
        access: 'watch',
        answers: { 200: null },
      },
      ({ c, record }) => {
        const life = peers.get(`/api/sessions/${record.id}/whep/${c.req.param('viewerId')}`);
        // A viewer often leaves just after its session has ended, and that is no error.
        if (!life && !record.endedAt) throw new AgentComputerError('not_found', 'This session has no such viewer.');
        life?.abort();
        return c.body(null, 200);
      },
    ),
  ];
}
