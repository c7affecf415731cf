import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import type { Logger } from '../../base/logger.ts';
import { EncoderStarts } from '../../media/encoder.ts';
import { FIT_FFMPEG, inspectFfmpeg } from '../../media/ffmpeg.ts';
import type { MediaSettings } from '../../media/media.ts';
import { Recordings } from '../../media/recordings.ts';
import type { BlobStore } from '../../ports/blob-store.ts';
import type { IceServer } from '../../protocol/session.ts';
import { isCrowd } from '../../runtime/sandbox/limits/crowding.ts';
import { ffmpegCommands, findFfmpeg } from '../../runtime/sandbox/programs.ts';
import { invalidSetting } from './setting.ts';
import type { Settings } from './settings.ts';

const TURN_CREDENTIAL_S = 86_400;

export async function openMedia(
  settings: Settings,
  blobs: BlobStore,
  canJail: boolean,
  logger: Logger,
): Promise<MediaSettings> {
  // Missing TURN credentials must stop the start, and not the first viewer.
  createIceServers(settings, '');
  const commands = await chooseFfmpeg(settings.ffmpeg, canJail, logger);
  // A recording that waits for its encoder misses pictures, which is worth it only where a crowd could start at once.
  const starts = isCrowd(settings.maxSessions) ? new EncoderStarts() : undefined;
  return {
    video: commands && {
      command: commands.confined,
      fps: settings.videoFps,
      kbps: settings.videoKbps,
      starts,
    },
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

async function chooseFfmpeg(chosen: string | undefined, canJail: boolean, logger: Logger) {
  const path = findFfmpeg(chosen);
  if (!path && chosen && chosen !== 'off') throw invalidSetting(`--ffmpeg names no program: ${chosen}`);
  if (!path) return undefined;
  // One that does not answer now may do so later, and its encoders say why if it does not.
  const { isFit = true, isOld = false } = (await inspectFfmpeg(path)) ?? {};
  if (!isFit) {
    logger.warn({ path }, `There is no video or recording, because this is not ${FIT_FFMPEG}.`);
    return undefined;
  }
  const { plain, confined } = ffmpegCommands(path, canJail);
  return { plain: { ...plain, isOld }, confined: { ...confined, isOld } };
}

/** Lists the relays for a session's viewer. A shared secret gives credentials for a day, in the form of coturn. */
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
  throw invalidSetting(message);
}
