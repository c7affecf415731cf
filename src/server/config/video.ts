import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import type { MediaSettings } from '../../media/media.ts';
import { Recordings } from '../../media/recordings.ts';
import type { BlobStore } from '../../ports/blob-store.ts';
import type { IceServer } from '../../protocol/session.ts';
import { ffmpegCommands, findFfmpeg } from '../../runtime/sandbox/programs.ts';
import { invalidSetting } from './setting.ts';
import type { Settings } from './settings.ts';

const TURN_CREDENTIAL_S = 86_400;

export function openMedia(settings: Settings, blobs: BlobStore, canJail: boolean): MediaSettings {
  // Missing TURN credentials must stop the start, and not the first viewer.
  createIceServers(settings, '');
  const path = findFfmpeg(settings.ffmpeg);
  if (!path && settings.ffmpeg && settings.ffmpeg !== 'off') {
    throw invalidSetting(`--ffmpeg names no program: ${settings.ffmpeg}`);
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
