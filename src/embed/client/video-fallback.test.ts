import { expect, onTestFinished, test, vi } from 'vitest';
import { ApiError } from '../../sdk/errors.ts';
import { playVideoWithFallback } from './video-fallback.ts';

test.each([
  ['session_ended', 409],
  ['no_video', 503],
])('after %s, no other video is asked for', async (code, status) => {
  vi.stubGlobal(
    'VideoDecoder',
    class {
      configure() {}
      close() {}
    },
  );
  onTestFinished(() => void vi.unstubAllGlobals());
  const api = { open: vi.fn().mockRejectedValue(new ApiError({ code, status, message: code })) };
  const { signal } = new AbortController();
  await playVideoWithFallback({ api, transports: ['http', 'http'], signal, onSwitch() {} });
  expect(api.open).toHaveBeenCalledOnce();
});
