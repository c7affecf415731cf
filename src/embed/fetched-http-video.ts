// In /embed.js this stands in for the player of video over HTTP, which only a viewer without WebRTC needs.
import type * as Player from './client/http-video.ts';
import { server } from './own-origin.ts';

export const playHttpVideo: typeof Player.playHttpVideo = async (context) => {
  const player: typeof Player = await import(/* @vite-ignore */ `${server}/embed-video.js`);
  return player.playHttpVideo(context);
};
