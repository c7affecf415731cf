import { installPeer, peerSession } from '../peer.js';
import { controlsIn, requireRef } from './controls.js';

const COMMANDS = {
  open: ({ url }) => ['open', url],
  click: ({ count }, ref) => [count === 2 ? 'dblclick' : 'click', ref],
  type: ({ text }, ref) => ['fill', ref, text],
  press: ({ keys }) => ['press', keys],
};

/** Follows each command with the shorter of `snapshot -i` and `snapshot -i --delta`. Typing gets no snapshot. */
export async function driveAgentBrowser({ home, chromium, deadEnd, atEnd, count, time }) {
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
    const command = COMMANDS[step.verb](step, step.role && `@${requireRef(controlsIn(page), step)}`);
    count(await time(() => run(...command)));
    if (step.verb === 'type') return;
    if (step.until) await time(() => run('wait', '--text', step.until));
    // It does not wait for a page to settle. This pause is not timed, and nor is the second kind of snapshot.
    await run('wait', '1000');
    const delta = await run('snapshot', '-i', '--delta');
    page = await time(() => run('snapshot', '-i'));
    count(delta.length < page.length ? delta : page);
  };
}
