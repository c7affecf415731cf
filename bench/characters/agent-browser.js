import { installPeer, peerSession } from '../peer.js';
import { controlsIn, requireRef } from './controls.js';

const COMMANDS = {
  open: ({ url }) => ['open', url],
  click: ({ count }, ref) => [count === 2 ? 'dblclick' : 'click', ref],
  type: ({ text }, ref) => ['fill', ref, text],
  press: ({ keys }) => ['press', keys],
};

/** Follows each command with the shorter of `snapshot -i` and `snapshot -i --delta`. Typing gets no snapshot. */
export async function driveAgentBrowser({ home, chromium, deadEnd, atEnd, count }) {
  const moreEnv = {
    AGENT_BROWSER_PROXY: deadEnd,
    AGENT_BROWSER_PROXY_BYPASS: '127.0.0.1',
    AGENT_BROWSER_DEFAULT_TIMEOUT: '60000',
  };
  const { run, setViewport, close } = await peerSession({ binary: installPeer(), chromium, home, moreEnv });
  atEnd(close);
  await setViewport(1280, 720);
  let page = '';
  return async (step) => {
    count(await run(...COMMANDS[step.verb](step, step.role && `@${requireRef(controlsIn(page), step)}`)));
    if (step.verb === 'type') return;
    if (step.until) await run('wait', '--text', step.until);
    await run('wait', '1000');
    const delta = await run('snapshot', '-i', '--delta');
    page = await run('snapshot', '-i');
    count(delta.length < page.length ? delta : page);
  };
}
