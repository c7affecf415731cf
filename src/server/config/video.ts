import { createHmac } from 'node:crypto';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { z } from 'zod';
import { AgentComputerError } from '../../base/errors.ts';
import type { MediaSettings } from '../../media/media.ts';
import { Recordings } from '../../media/recordings.ts';
import type { BlobStore } from '../../ports/blob-store.ts';
import type { IceServer } from '../../protocol/session.ts';
import { ffmpegCommands, findFfmpeg } from '../../runtime/sandbox/programs.ts';
import { integer } from './setting-types.ts';
import type { Settings } from './settings.ts';

const TURN_CREDENTIAL_S = 86_400;
const PORTS_PROBLEM = 'must be a range of ports from 1024 to 65535, such as 50000-50500';

const PortRange = z
  .string()
  .regex(/^\d+-\d+$/, PORTS_PROBLEM)
  .transform((text) => text.split('-').map(Number) as [number, number])
  .refine(([from, to]) => from >= 1024 && from < to && to <= 65_535, PORTS_PROBLEM);

const TurnUrl = z
  .string()
  .regex(/^turns?:[\w.:[\]-]+(\?transport=(udp|tcp))?$/, 'must be a URL such as turn:turn.example.com:3478');

export const VIDEO_SETTINGS = {
  ffmpeg: z.string().min(1).optional(),
  videoFps: integer(1, 30).default(15),
  videoKbps: integer(100, 50_000).default(2000),
  maxViewers: integer(1, 100_000).default(250),
  maxWebrtcViewers: integer(0, 100_000).default(20),
  recordingHours: integer(0, 87_600).optional(),
  maxRecordingMb: integer(1, 100_000).default(500),
  webrtcAddress: z.string().refine(isIP, 'must be an IP address').optional(),
  webrtcPorts: PortRange.optional(),
  turnUrl: z.array(TurnUrl).default([]),
};

export function openMedia(settings: Settings, blobs: BlobStore, canJail: boolean): MediaSettings {
  // Fails now, not when the first viewer comes.
  createIceServers(settings, '');
  const path = findFfmpeg(settings.ffmpeg);
  if (!path && settings.ffmpeg && settings.ffmpeg !== 'off') {
    throw new AgentComputerError('invalid_setting', `--ffmpeg names no program: ${settings.ffmpeg}`);
  }
  const commands = path ? ffmpegCommands(path, canJail) : undefined;
  return {
    video: commands && { command: commands.confined, fps: settings.videoFps, kbps: settings.videoKbps },
    recordings: new Recordings(
      join(settings.dataDir, 'recordings'),
      blobs,
      commands?.plain,
      settings.maxRecordingMb * 2 ** 20,
    ),
    recordingMs: (settings.recordingHours ?? settings.retentionHours) * 3_600_000,
    maxViewers: settings.maxViewers,
  };
}

/** For a viewer of that session. With a shared secret the credentials last a day, in the form that coturn checks. */
export function createIceServers({ turnUrl: urls, env }: Settings, sessionId: string): IceServer[] {
  if (urls.length === 0) return [];
  if (env.AGENT_COMPUTER_TURN_SECRET) {
    const username = `${Math.floor(Date.now() / 1000) + TURN_CREDENTIAL_S}:${sessionId}`;
    const credential = createHmac('sha1', env.AGENT_COMPUTER_TURN_SECRET).update(username).digest('base64');
    return [{ urls, username, credential }];
  }
  const { AGENT_COMPUTER_TURN_USERNAME: username = '', AGENT_COMPUTER_TURN_PASSWORD: credential = '' } = env;
  if ([username, credential].every((text) => /^[ -~]+$/.test(text))) return [{ urls, username, credential }];
  const message =
    '--turn-url needs AGENT_COMPUTER_TURN_SECRET, ' +
    'or AGENT_COMPUTER_TURN_USERNAME and AGENT_COMPUTER_TURN_PASSWORD in printable ASCII.';
  throw new AgentComputerError('invalid_setting', message);
}
