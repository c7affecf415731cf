import { z } from 'zod';
import { NO_CONTENT, type RouteTable, Seq } from './route-spec.ts';

export const MAX_WALL_TILES = 500;
export const PICTURED_TILES = 36;

export const STREAM_ROUTES = {
  'GET /api/sessions/:id/stream': {
    summary: 'Frames and events, as server-sent events. It closes after the last event',
    access: 'watch',
    answeredBy: 'any-node',
    isResumable: true,
    query: z.object({
      frames: z.stringbool().default(true).describe('0 leaves frames out'),
      fps: z.coerce.number().min(0.1).max(30).default(10),
      tether: z
        .stringbool()
        .default(false)
        .describe('For the hirer: stop the session 10 s after this connection is lost'),
      after: Seq.default(0).describe('Like the Last-Event-ID header, which wins'),
    }),
    answers: { 200: 'text/event-stream', 204: null },
  },
} as const satisfies RouteTable;

const Tile = z.coerce.number().int().min(0).max(MAX_WALL_TILES);

export const WALL_ROUTES = {
  'GET /api/live': {
    summary: 'The open sessions that are public or yours, and their pictures, as server-sent events',
    access: 'public',
    scope: 'read',
    isResumable: true,
    query: z.object({ from: Tile.default(0).describe(`${PICTURED_TILES} tiles from here get pictures`) }),
    answers: { 200: 'text/event-stream' },
  },
} as const satisfies RouteTable;

export const VIDEO_ROUTES = {
  'GET /api/sessions/:id/video': {
    summary: 'Live VP8 video as a streamed IVF file, with capture times in epoch milliseconds',
    access: 'watch',
    isResumable: true,
    query: z.object({
      size: z.enum(['full', 'small']).default('full').describe('The small video fits a link of 500 kbit/s'),
    }),
    answers: { 200: 'video/x-ivf' },
  },
  'POST /api/sessions/:id/whep': {
    summary: 'Live video over WebRTC: send an SDP offer, as WHEP describes',
    access: 'watch',
    body: z.string(),
    bodyType: 'application/sdp',
    maxBodyBytes: 128 * 1024,
    answers: { 201: 'application/sdp' },
  },
  'PATCH /api/sessions/:id/whep/:viewerId': {
    summary: "Trickle a WebRTC viewer's ICE candidates, which are accepted and not needed",
    access: 'watch',
    body: z.string(),
    bodyType: 'application/trickle-ice-sdpfrag',
    maxBodyBytes: 128 * 1024,
    answers: NO_CONTENT,
  },
  'DELETE /api/sessions/:id/whep/:viewerId': {
    summary: 'End a WebRTC viewer',
    access: 'watch',
    answers: { 200: null },
  },
} as const satisfies RouteTable;

export const RECORDING_ROUTES = {
  'GET /api/sessions/:id/recording': {
    summary: 'The recording of an ended session, as a seekable WebM. It takes Range',
    access: 'watch',
    answers: { 200: 'video/webm', 206: 'video/webm' },
  },
  'DELETE /api/sessions/:id/recording': {
    summary: "Delete an ended session's recording; safe to repeat",
    access: 'own',
    answers: NO_CONTENT,
  },
} as const satisfies RouteTable;
