import { describe, expect, test } from 'vitest';
import { findFfmpeg } from '../src/runtime/sandbox/programs.ts';
import {
  audit,
  button,
  channelsOf,
  clickButton,
  colourOf,
  controlToken,
  embedRig,
  stateOf,
} from './support/embed-rig.ts';
import { skipWithout } from './support/programs.ts';
import { noBrowser, serve } from './support/server.ts';

const noVideo = skipWithout('ffmpeg', findFfmpeg());

describe.skipIf(noBrowser || noVideo)("the element's picture", () => {
  const rig = embedRig();
  const arrivesBy = (page, transport) => expect.poll(async () => (await stateOf(page)).transport).toBe(transport);

  async function shows(page, session, colour) {
    await clickButton(session, colour);
    await expect.poll(() => colourOf(page)).toBe(colour.toLowerCase());
  }

  test('a late viewer of a still page gets it, and each transport gives way to the next mid-session', async () => {
    const [session, network] = [await rig.hire('/colours'), await rig.network()];
    const page = await rig.embed(session, { via: network });
    await expect.poll(() => colourOf(page)).toBe('red');
    await arrivesBy(page, 'webrtc');
    await shows(page, session, 'Green');
    await expect.poll(() => network.openUrls()).toEqual([expect.stringContaining('frames=false')]);

    network.faults.udp = 'dropped';
    await arrivesBy(page, 'http');
    await shows(page, session, 'Blue');

    network.faults.video = 'stalled';
    await arrivesBy(page, 'frames');
    await shows(page, session, 'Red');

    network.faults.udp = undefined;
    await arrivesBy(page, 'webrtc');
    await shows(page, session, 'Green');
  });

  test("both kinds of video, and the replay, have the page's own colours", async () => {
    const session = await rig.hire('/leaf', { record: true });
    const page = await rig.embed(session);
    const error = async () =>
      Math.max(...(await channelsOf(page)).map((level, at) => Math.abs(level - [32, 192, 64][at])));
    for (const transport of ['webrtc', 'http']) {
      await page.locator('agent-session').evaluate((node, video) => node.setAttribute('video', video), transport);
      await arrivesBy(page, transport);
      // The wrong matrix is off by over 20.
      await expect.poll(error, { message: transport }).toBeLessThan(8);
    }
    await session.stop();
    await page.reload();
    await expect.poll(error, { message: 'the replay' }).toBeLessThan(8);
  });

  test('a viewer with no place is told so, follows the steps, and gets the picture when one is free', async () => {
    rig.expectedErrors = /429/;
    const server = await serve(['--price', '0', '--max-viewers', '1', '--allow-private', rig.site.endpoint]);
    const session = await server.hire({ startUrl: `${rig.site.url}/colours`, record: false });
    const watch = () => rig.embed(session, { via: server, attributes: 'video=""' });
    const first = await watch();
    await arrivesBy(first, 'frames');
    const second = await watch();
    await second.getByText('Too many viewers').waitFor();
    await second.getByText('Nobody has control').waitFor();
    await clickButton(session, 'Green');
    await second.getByText('Click button "Green"').waitFor();
    expect(await second.locator('[part=status]').textContent()).toBe('Live');
    await first.close();
    await second.getByText('Too many viewers').waitFor({ state: 'hidden' });
    await expect.poll(() => colourOf(second)).toBe('green');
    await second.close();
    await server.stop();
  });

  test('video that cannot be decoded leaves frames on the screen', async () => {
    const [session, network] = [await rig.hire('/colours'), await rig.network()];
    Object.assign(network.faults, { udp: 'garbled', video: 'garbled' });
    const page = await rig.embed(session, { via: network, script: 'type="module"' });
    await expect.poll(() => colourOf(page)).toBe('red');
    await expect.poll(() => network.requests).toContain(`GET ${session.path}/video`);
    await shows(page, session, 'Blue');
    expect((await stateOf(page)).transport).toBe('frames');
  });

  test('a server with no ffmpeg is asked for video once, and shows frames', async () => {
    rig.expectedErrors = /503/;
    const server = await serve(['--price', '0', '--ffmpeg', 'off', '--allow-private', rig.site.endpoint]);
    const [session, network] = [await server.hire({ startUrl: `${rig.site.url}/colours` }), await rig.network(server)];
    const page = await rig.embed(session, { via: network });
    await shows(page, session, 'Green');
    await session.stop();
    await page.getByRole('button', { name: 'Download receipt' }).waitFor();
    expect(network.requests.filter((line) => /^(GET|POST).*(whep|video)$/.test(line))).toHaveLength(1);
    await page.reload();
    await page.getByText('It has no recording').waitFor();
    await audit(page, 'no-recording');
    await server.stop();
  });

  test('after an outage every event has come once, in order', async () => {
    rig.expectedErrors = /net::ERR_/;
    const [session, network] = [await rig.hire('/colours'), await rig.network()];
    const page = await rig.embed(session, { via: network, attributes: 'video="http"' });
    await arrivesBy(page, 'http');
    network.faults.isDown = true;
    network.cut();
    await page.getByText('Connection lost').waitFor();
    await clickButton(session, 'Green');
    await clickButton(session, 'Blue');
    await audit(page, 'reconnecting');
    network.faults.isDown = false;
    await page.getByText('Live', { exact: true }).waitFor();
    await expect.poll(() => colourOf(page)).toBe('blue');
    const seen = () => page.evaluate(() => document.querySelector('agent-session').view.events);
    await expect.poll(async () => JSON.stringify(await seen()) === JSON.stringify(await session.events())).toBe(true);
  });

  test('pausing holds the picture and stops fetching it, while steps go on', async () => {
    const session = await rig.hire('/colours');
    const page = await rig.embed(session);
    await arrivesBy(page, 'webrtc');
    await button(page, 'Pause the view').click();
    await expect.poll(async () => (await session.info()).watchers).toBe(0);
    await clickButton(session, 'Green');
    await page.getByRole('log').getByText('Green').waitFor();
    await audit(page, 'paused');
    expect(await colourOf(page)).toBe('red');
    await button(page, 'Resume the view').click();
    await expect.poll(() => colourOf(page)).toBe('green');
  });

  test('a move within the page keeps the connection, and removal leaves nothing open', async () => {
    const [session, network] = [await rig.hire('/colours'), await rig.network()];
    const page = await rig.embed(session, { via: network, token: await controlToken(session) });
    await arrivesBy(page, 'webrtc');
    await button(page, 'Take over').click();
    await button(page, 'Hand back').waitFor();
    await page.evaluate(() => document.body.append(document.querySelector('agent-session')));
    expect((await stateOf(page)).takeover).toBe('holding');

    await page.evaluate(() => document.querySelector('agent-session').remove());
    await expect.poll(() => network.openUrls()).toEqual([]);
    await expect.poll(session.info).toMatchObject({ watchers: 0, control: { holder: null } });
  });

  test('the replay seeks to a step with any credential, and only watch tokens stand in its URL', async () => {
    const [session, network] = [await rig.hire('/colours', { record: true }), await rig.network()];
    const tokens = [session.token, await controlToken(session), rig.server.apiKey];
    const live = await rig.embed(session, { via: network });
    await arrivesBy(live, 'webrtc');
    for (const colour of ['Green', 'Blue']) {
      await shows(live, session, colour);
      // A step of its own, later than the colour by more than any frame lasts: a seek can fall that much short.
      await session.act({ type: 'wait', ms: 1000 });
      await session.act({ type: 'hover', target: { role: 'button', name: colour } });
    }
    await shows(live, session, 'Red');
    await session.stop();

    for (const token of [undefined, ...tokens]) {
      const page = token ? await rig.embed(session, { via: network, token }) : live;
      await page.getByRole('slider').waitFor();
      await expect.poll(() => colourOf(page)).toBe('red');
      await page.getByRole('button', { name: /Hover.*Green/i }).click();
      await expect.poll(() => colourOf(page)).toBe('green');
      for (let step = 0; step < 3; step++) await page.keyboard.press('ArrowDown');
      await expect.poll(() => colourOf(page)).toBe('blue');
    }
    await button(live, 'Play').click();
    await expect.poll(() => colourOf(live)).toBe('red');
    expect(network.requests.filter((line) => tokens.some((token) => line.includes(token)))).toEqual([]);
  });
});
