import type { HttpBindings } from '@hono/node-server';
import type { Caller } from '../../accounts/caller.ts';
import { rightOn } from '../../accounts/permissions.ts';
import { ConnectionLimit } from '../../base/connection-limit.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { abortWhenResponseEnds, toReadableStream } from '../../base/http/streaming.ts';
import { newId } from '../../base/id.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { Mutex } from '../../base/mutex.ts';
import { ivfFrame, ivfHeader } from '../../media/ivf.ts';
import type { JoinVideo } from '../../media/rtp-video.ts';
import { readIceUser } from '../../media/sdp.ts';
import type { VIDEO_ROUTES } from '../../protocol/api/watching.ts';
import type { IceServer } from '../../protocol/session.ts';
import { sessionEnded } from '../../sessions/errors.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { createIceServers } from '../config/video.ts';
import { abortWhenAccessEnds } from '../http/access.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

/** A session's last frame gets this long to go out. */
const LAST_FRAME_MS = 4000;

const noSuchViewer = (): AgentComputerError => new AgentComputerError('not_found', 'This session has no such viewer.');

function formatIceLinks({ urls, username, credential }: IceServer): string[] {
  const secrets = `username=${JSON.stringify(username)}; credential=${JSON.stringify(credential)}; credential-type="password"`;
  return urls.map((url) => `<${url}>; rel="ice-server"; ${secrets}`);
}

export function videoHandlers(services: Services): Handlers<typeof VIDEO_ROUTES> {
  const { settings, sessions, sendQueues } = services;
  const peers = new Map<string, { life: AbortController; iceUser: string | undefined }>();
  const peerLimit = new ConnectionLimit(
    settings.maxWebrtcViewers,
    'This server takes no more WebRTC viewers. Watch /video.',
  );
  // werift finds a free port and binds it in two steps, so two offers at once would take the same one.
  const binding = new Mutex();

  /** Counts a viewer until `life` aborts, and returns a function that begins to watch. */
  function admitViewer(record: SessionRecord, caller: Caller, life: AbortController): JoinVideo {
    const session = sessions.requireOpen(record.id);
    session.requireLive();
    session.media.requireVideo('full');
    life.signal.throwIfAborted();
    session.media.admitViewer(rightOn(record, caller) !== 'watch', life.signal);
    abortWhenAccessEnds(services, life, caller, record);
    return (size, signal) => session.media.requireVideo(size).join(caller.credential?.id, 'live', signal);
  }

  return {
    'GET /api/sessions/:id/video': async ({ c, record, caller, query }) => {
      const headers = { 'Content-Type': 'video/x-ivf', 'X-Accel-Buffering': 'no' };
      const life = abortWhenResponseEnds(c);
      const join = admitViewer(record, caller, life);
      if (c.req.method === 'HEAD') return c.body(null, 200, headers);
      const viewer = join(query.size, life.signal);
      // The first packet comes before the status, so that an encoder that cannot start is an error and not an empty video.
      const first = await viewer.next(life.signal);
      if (!first) throw sessionEnded();
      const header = ivfHeader('VP80', first.size);
      const pace = sendQueues.paceOf(c.env.incoming.socket, life.signal);
      async function* content(): AsyncIterable<Uint8Array> {
        yield header;
        for (let packet = first; packet; packet = await viewer.next(life.signal).catch(ignoreError('reading video'))) {
          yield ivfFrame(packet);
          await pace(packet.data.length);
        }
      }
      return c.body(toReadableStream(content()), 200, headers);
    },

    'POST /api/sessions/:id/whep': async ({ c, record, caller, body: offer }) => {
      const life = new AbortController();
      const location = `/api/sessions/${record.id}/whep/${newId('vwr')}`;
      try {
        const join = admitViewer(record, caller, life);
        peerLimit.acquire(life.signal);
        peers.set(location, { life, iceUser: readIceUser(offer) });
        life.signal.addEventListener('abort', () => peers.delete(location));
        // A peer that has connected ends with the video. This ends one that never connects.
        const endSoon = (): unknown => setTimeout(() => life.abort(sessionEnded()), LAST_FRAME_MS).unref();
        sessions.requireOpen(record.id).signal.addEventListener('abort', endSoon, { signal: life.signal });
        const { answerOffer } = await import('../../media/whep.ts');
        const reached = (c.env as HttpBindings).incoming.socket.localAddress?.replace(/^::ffff:/, '') ?? '127.0.0.1';
        const { webrtcAddress, webrtcPorts: ports } = settings;
        const where = { address: webrtcAddress ?? reached, bindAddress: webrtcAddress ? undefined : reached, ports };
        const negotiate = (): Promise<string> => answerOffer({ offer, ...where, join, life });
        const answer = await (ports ? binding.run(negotiate) : negotiate());
        for (const link of createIceServers(settings, record.id).flatMap(formatIceLinks))
          c.header('Link', link, { append: true });
        // A player that was given only a URL has no other way to send its token again.
        const token = c.req.query('token');
        const query = token ? `?${new URLSearchParams({ token })}` : '';
        return c.body(answer, 201, { 'Content-Type': 'application/sdp', Location: location + query });
      } catch (error) {
        life.abort();
        throw error;
      }
    },

    'PATCH /api/sessions/:id/whep/:viewerId': ({ record, params, body: fragment }) => {
      const peer = peers.get(`/api/sessions/${record.id}/whep/${params.viewerId}`);
      if (!peer) throw noSuchViewer();
      // The candidates are not needed, because an ICE lite agent learns the viewer's address from its first packet.
      if ((readIceUser(fragment) ?? peer.iceUser) === peer.iceUser) return;
      throw new AgentComputerError('action_failed', 'ICE cannot be restarted. Post a new offer.');
    },

    'DELETE /api/sessions/:id/whep/:viewerId': ({ record, params }) => {
      const life = peers.get(`/api/sessions/${record.id}/whep/${params.viewerId}`)?.life;
      // A viewer often leaves just after its session has ended, and that is no error.
      if (!life && !record.endedAt && !sessions.findOpen(record.id)?.ending) throw noSuchViewer();
      life?.abort();
    },
  };
}
