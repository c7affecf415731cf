import { describe, expect, test } from 'vitest';
import { findFfmpeg } from '../src/runtime/sandbox/programs.ts';
import { call, finish } from './support/model-server.ts';
import { skipWithout } from './support/programs.ts';
import { monitorColour, postureAfter, ready, scenePages } from './support/scene-page.ts';
import { noBrowser } from './support/server.ts';

const noVideo = skipWithout('ffmpeg', findFfmpeg());
const GREEN = { type: 'click', target: { role: 'button', name: 'Green' } };

const tag = (name, { id, token }, rest = '') => `<${name} session-id="${id}" token="${token}" video="" ${rest}>`;
const agentFor = (session, rest) => `${tag('agent-3d', session, rest)}</agent-3d>`;
const button = (page, name) => page.getByRole('button', { name, exact: true });
const problems = (page) => page.evaluate(() => heard.filter(({ name }) => name === 'agent:error'));

/** Where a point of the picture is in the window, once the camera has settled. */
const onMonitor = (page, x, y) =>
  page.evaluate(
    ([x, y]) => {
      const { stage } = agent();
      run(3);
      stage.viewer.step();
      return stage.clientPointOf(stage.stations[0], x, y);
    },
    [x, y],
  );

describe.skipIf(noBrowser)('the 3D scene', () => {
  const rig = scenePages();

  test('the monitor follows the page, and the pose follows the model, within the budgets', async () => {
    const session = await rig.hire({ keepAlive: true });
    const page = await rig.open(agentFor(session));
    await ready(page);
    await expect.poll(() => monitorColour(page, 0.3, 0.5)).toBe('red');
    expect(await monitorColour(page, 0.7, 0.5)).toBe('blue');

    const answers = [];
    const held = () => new Promise((resolve) => answers.push(resolve));
    rig.replies.push(held, held, held);
    const answer = async (reply) => {
      await expect.poll(() => answers.length).toBe(1);
      answers.pop()(reply);
    };
    await page.evaluate(() => agent().ask('Make it green'));
    await expect.poll(() => postureAfter(page, 0.5)).toBe('think');
    await answer(call('click', { target: GREEN.target }));
    await expect.poll(() => postureAfter(page, 0)).toBe('click');
    await expect.poll(() => monitorColour(page, 0.3, 0.5)).toBe('green');
    await expect.poll(() => postureAfter(page, 0.5)).toBe('think');
    await answer(call('type', { target: { role: 'textbox', name: 'Note' }, text: 'Hello' }));
    await expect.poll(() => postureAfter(page, 0)).toBe('type');
    await answer(finish('It is <b>green</b>.'));
    await expect.poll(() => postureAfter(page, 0)).toBe('celebrate');
    expect(await page.locator('[part=bubble]').textContent()).toBe('It is <b>green</b>.');

    const cost = await page.evaluate(() => {
      const { stage, view } = agent();
      const { info } = stage.viewer.renderer;
      const gl = stage.viewer.renderer.getContext();
      stage.viewer.step();
      let uploads = 0;
      for (const name of ['texImage2D', 'texSubImage2D']) {
        const upload = gl[name].bind(gl);
        gl[name] = (...args) => {
          if (args.at(-1) === view.canvas) uploads++;
          upload(...args);
        };
      }
      view.emit('frame');
      for (let frame = 0; frame < 2; frame++) stage.viewer.step(0.02);
      // Counted by hand, so that the shadow pass is included.
      info.autoReset = false;
      info.reset();
      stage.viewer.step(0.02);
      return { uploads, ...info.render, size: stage.stations[0].desk.monitor.size.toArray() };
    });
    expect(cost.uploads).toBe(1);
    expect(cost.calls).toBeLessThan(60);
    expect(cost.triangles).toBeLessThan(60_000);
    expect(cost.size[0] / cost.size[1]).toBeCloseTo(1280 / 720);
    expect(rig.requests.filter((url) => url.includes('gltf-loaders'))).toEqual([]);
  });

  test.each([
    ['by itself', (session) => agentFor(session)],
    [
      'inside <agent-session>',
      (session) =>
        `${tag('agent-session', session, 'hide="steps"')}<agent-3d slot="screen"></agent-3d></agent-session>`,
    ],
  ])('%s, it waves for help, and an owner moves in and types on the monitor', async (_name, html) => {
    const session = await rig.hire();
    const asking = session.act({ type: 'ask_human', reason: 'Write a note' });
    await expect.poll(async () => (await session.info()).needsHuman).not.toBeNull();
    const page = await rig.open(html(session), { viewport: { width: 420, height: 520 } });
    await ready(page);
    await expect.poll(() => postureAfter(page, 0.1)).toBe('wave');
    expect(await page.locator('[part=bubble]').textContent()).toBe('Write a note');

    const middle = await onMonitor(page, 0.6, 0.7);
    await page.mouse.click(middle.x, middle.y);
    expect(await button(page, 'Screen').getAttribute('aria-pressed')).toBe('true');
    await button(page, 'Take over').click();
    await button(page, 'Hand back').waitFor();
    await expect.poll(() => postureAfter(page, 0)).toBe('lean-back');
    await expect.poll(() => monitorColour(page, 0.7, 0.5)).toBe('blue');
    // The takeover changes the layout, and the scene follows its canvas's new size only in a later frame.
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
    const field = await onMonitor(page, 960 / 1280, 140 / 720);
    await page.mouse.click(field.x, field.y);
    await expect.poll(() => monitorColour(page, 0.3, 0.5)).toBe('green');
    await page.keyboard.type('Hi');
    await button(page, 'Hand back').click();
    expect((await asking).body.observation.title).toBe('Hi');
    await expect.poll(() => page.evaluate(() => agent().stage.preset)).toBe('shoulder');
    const isShared = () => agent().view === (document.querySelector('agent-session') ?? agent()).view;
    expect(await page.evaluate(isShared)).toBe(true);
  });

  test.skipIf(noVideo)('it shows video, then the replay, whose steps it acts out again', async () => {
    const session = await rig.hire({ record: true });
    const page = await rig.open(agentFor(session).replace('video=""', 'video="http"'));
    await ready(page);
    await expect.poll(() => page.evaluate(() => agent().view.state.transport)).toBe('http');
    await session.act(GREEN);
    await expect.poll(() => monitorColour(page, 0.3, 0.5)).toBe('green');
    await session.stop();
    await expect.poll(() => page.evaluate(() => agent().view.state.replay?.status)).toBe('ready');
    expect(await postureAfter(page, 5)).toBe('idle');
    await page.evaluate(() => {
      const { state, events } = agent().view;
      state.replay.seekTo({ ts: events.find(({ kind }) => kind === 'action').ts - 10 });
      state.replay.play();
    });
    await expect.poll(() => postureAfter(page, 0)).toBe('click');
    await page.evaluate(() => {
      agent().view.state.replay.pause();
      agent().view.state.replay.seek(0);
    });
    await expect.poll(() => monitorColour(page, 0.3, 0.5)).toBe('red');
  });

  test("a stage seats a room's holder at its one desk, and gives other sessions their own", async () => {
    const [room, other] = [await rig.hire({ keepAlive: true }), await rig.hire()];
    const members = '<agent-3d agent-id="guest"></agent-3d><agent-3d agent-id="default"></agent-3d>';
    const page = await rig.open(`${tag('agent-stage', room)}${members}${agentFor(other)}</agent-stage>`);
    await ready(page, 3);
    const seats = () =>
      page.evaluate(() => {
        run(1);
        return agent().stage.stations.map(({ members, sitter }) => [members.length, sitter?.bus.agentId]);
      });
    expect(await seats()).toEqual([
      [2, undefined],
      [1, 'default'],
    ]);
    rig.replies.push(() => finish('Done.'));
    await page.evaluate(() => agent().ask('Finish'));
    await expect.poll(async () => (await seats())[0]).toEqual([2, 'default']);
    await other.act(GREEN);
    await button(page, 'Next agent').click();
    await button(page, 'Next agent').click();
    await expect.poll(() => monitorColour(page, 0.3, 0.5, 1)).toBe('green');
    await page.evaluate(() => {
      for (const index of [2, 0]) agent(index).remove();
    });
    expect(await seats()).toEqual([[1, 'default']]);
  });

  test('a profile starts when seen, wears its avatar, waves once, and then rests', async () => {
    const avatar = `${rig.site.url}/rig.gltf`;
    const { id } = (await rig.server.api.post('/api/agents', { name: 'Ada', avatar })).body;
    const html = `${'<br>'.repeat(60)}<agent-3d agent-id="${id}"></agent-3d>`;
    const page = await rig.open(html, { reducedMotion: 'reduce' });
    await page.evaluate(() => customElements.whenDefined('agent-3d').then(() => new Promise(requestAnimationFrame)));
    expect(await page.evaluate(() => agent().stage)).toBeUndefined();
    await page.evaluate(() => agent().scrollIntoView());
    await ready(page);
    expect(await postureAfter(page, 1)).toBe('wave');
    expect(await postureAfter(page, 3)).toBe('idle');
    const arm = () => agent().stage.stations[0].members[0].avatar.skeleton.arms[0].upper.node.userData.name;
    expect(await page.evaluate(arm)).toBe('DEF-upper_arm.L');

    const framesDrawn = () =>
      page.evaluate(async () => {
        const { viewer } = agent().stage;
        viewer.paused = false;
        const before = viewer.renderer.info.render.frame;
        for (let frame = 0; frame < 20; frame++) await new Promise(requestAnimationFrame);
        return viewer.renderer.info.render.frame - before;
      });
    await expect.poll(framesDrawn).toBe(0);
    await page.emulateMedia({ reducedMotion: 'no-preference' });
    await page.evaluate(() => agent().play('nod', { duration: 3000 }));
    await expect.poll(framesDrawn).toBeGreaterThan(0);
    // Without a GPU it does not draw just to breathe.
    await page.evaluate(() => run(5));
    if (await page.evaluate(() => agent().stage.viewer.isSoftware)) await expect.poll(framesDrawn).toBe(0);
    await page.evaluate(() => agent().play('think', { duration: 60_000 }));
    await expect.poll(framesDrawn).toBeGreaterThan(0);
    await page.evaluate(() => scrollTo(0, 0));
    await expect.poll(framesDrawn).toBe(0);

    await page.evaluate(() => agent().setAttribute('body', '/missing.glb'));
    const message = 'missing.glb cannot be shown. It was answered with HTTP 404.';
    await expect.poll(() => problems(page)).toMatchObject([{ code: 'bad_model', message }]);
    expect(await page.locator('.toast').textContent()).toBe(message);
    const isFreed = () => {
      const gl = agent().stage.viewer.renderer.getContext();
      agent().dispose();
      return gl.isContextLost() && agent().shadowRoot.childElementCount === 0;
    };
    expect(await page.evaluate(isFreed)).toBe(true);
  });

  test('it speaks and listens where the browser can', async () => {
    const session = await rig.hire({ keepAlive: true });
    function before() {
      window.spoken = [];
      speechSynthesis.speak = ({ text }) => spoken.push(text);
      window.SpeechRecognition = class {
        start = () => this.onresult({ results: [[{ transcript: 'Say hello' }]] });
        abort() {}
      };
    }
    const page = await rig.open(agentFor(session, 'voice'), { before });
    await ready(page);
    rig.replies.push(({ text }) => finish(text.includes('Say hello') ? 'Hello.' : 'What?'));
    await button(page, 'Speak').click();
    await expect.poll(() => page.evaluate(() => spoken)).toEqual(['Hello.']);
  });

  test('without WebGL it shows the flat viewer', async () => {
    const session = await rig.hire();
    function before() {
      const { getContext } = HTMLCanvasElement.prototype;
      HTMLCanvasElement.prototype.getContext = function (kind, options) {
        return kind.startsWith('webgl') ? null : getContext.call(this, kind, options);
      };
    }
    const slotted = `${tag('agent-session', session)}<agent-3d eager slot="screen"></agent-3d></agent-session>`;
    const page = await rig.open(`${agentFor(session)}<agent-3d eager></agent-3d>${slotted}`, { before });
    await ready(page, 3);
    expect(await page.evaluate(() => heard.map(({ webgl }) => webgl))).toEqual([false, false, false]);
    await expect.poll(() => page.evaluate(() => agent().view.state.hasPicture)).toBe(true);
    await expect.poll(() => page.getByRole('img', { name: "The agent's screen" }).count()).toBe(2);
    expect(await page.getByRole('img', { name: "The agent's avatar" }).count()).toBe(1);
  });

  test.each(['3d', 'stage'])('the %s iframe takes commands and sends events', async (view) => {
    const session = await rig.hire();
    const source = `${rig.server.url}/embed/${session.id}?view=${view}&video=&token=${session.watchToken}`;
    function before() {
      window.posted = [];
      addEventListener('message', ({ data }) => posted.push(data));
    }
    const page = await rig.open(`<iframe width="320" height="240" src="${source}"></iframe>`, { before });
    const posted = (type, id) =>
      page.evaluate(([t, id]) => posted.find((m) => m.type === t && m.id === id), [type, id]);
    async function command(id, command, ...args) {
      const message = { source: 'agent-computer', type: 'command', id, command, args };
      await page.evaluate((message) => frames[0].postMessage(message, '*'), message);
      await expect.poll(() => posted('reply', id)).toBeDefined();
      return (await posted('reply', id)).error?.message;
    }
    await expect.poll(() => posted('agent:ready'), { timeout: 80_000 }).toMatchObject({ detail: { webgl: true } });
    const [, frame] = page.frames();
    await expect.poll(() => monitorColour(frame, 0.7, 0.5)).toBe('blue');
    expect(await command(1, 'play', 'shrug')).toBeUndefined();
    expect(await postureAfter(frame, 0)).toBe('shrug');
    await command(2, 'say', 'Hello');
    expect(await frame.locator('[part=bubble]').textContent()).toBe('Hello');
    expect(await command(3, 'play', 'moonwalk')).toContain('There is no gesture or clip "moonwalk"');
    expect(await command(4, 'expressEmotion', 'rage')).toContain('The emotions are');
    expect(await command(5, 'lookAt', { x: 9 })).toContain('lookAt takes');
    await command(6, 'ask', 'Do it');
    expect((await posted('reply', 6)).error.code).toBe('forbidden');
    rig.replies.push(() => finish('Did it.'));
    expect(await command(7, 'setToken', session.token)).toBeUndefined();
    expect(await command(8, 'ask', 'Do it')).toBeUndefined();
    await expect.poll(() => frame.evaluate(() => agent().view.state.session?.result?.summary)).toBe('Did it.');
    expect(await command(9, 'dispose')).toBeUndefined();
    expect(await command(10, 'say', 'Hello')).toContain('disposed');
  });

  describe('the viewer alone', () => {
    async function openViewer(environment = false) {
      const page = await rig.open('<main></main>');
      expect(rig.requests.filter((url) => url.includes('/scene/'))).toEqual([]);
      // As text, which Vitest does not rewrite.
      await page.evaluate(`import('${rig.server.url}/scene/elements.js').then((module) => { window.scene = module })`);
      await page.evaluate(
        (options) => {
          const main = document.querySelector('main');
          Object.assign(main.style, { position: 'fixed', left: 0, top: 0, width: '64px', height: '64px' });
          window.viewer = Object.assign(new scene.Viewer(main, options), { paused: true });
          window.show = (source) =>
            viewer.load(source).then(
              () => colourAt(viewer, { x: 32, y: 32 }),
              (error) => error.message,
            );
        },
        { decoders: `${rig.server.url}/scene/`, environment },
      );
      return { page, show: (url) => page.evaluate((url) => show(url), url) };
    }

    test('decodes Draco, Meshopt and KTX2 under a strict policy, and frees each model', async () => {
      const { page, show } = await openViewer();
      const memory = () => page.evaluate(() => ({ ...viewer.renderer.info.memory }));
      expect(await show('/draco.glb')).toBe('green');
      const first = await memory();
      for (const name of ['ktx2-etc1s', 'ktx2-uastc', 'meshopt'])
        expect(await show(`/${name}.glb`), name).toBe('green');
      expect(await memory()).toEqual(first);
    });

    test("lights a model, plays its clip, and looks through the model's own camera", async () => {
      const { page, show } = await openViewer(true);
      const box = JSON.parse(rig.files.get('/rig.gltf'));
      const keys = Buffer.from(new Float32Array([0, 2, 0, 0, 0, 8, 0, 0]).buffer);
      box.buffers.push({ uri: `data:application/octet-stream;base64,${keys.toString('base64')}`, byteLength: 32 });
      box.bufferViews.push({ buffer: 1, byteLength: 32 });
      const floats = { bufferView: 1, componentType: 5126, count: 2 };
      box.accessors.push({ ...floats, type: 'SCALAR' }, { ...floats, type: 'VEC3', byteOffset: 8 });
      const channels = [{ sampler: 0, target: { node: 0, path: 'translation' } }];
      const rest = {
        skins: [],
        scenes: [{ nodes: [0, 1] }],
        nodes: [{ mesh: 0 }, { camera: 0, translation: [4, 0, 3] }],
        cameras: [{ type: 'perspective', perspective: { yfov: 0.6, znear: 0.1 } }],
        animations: [{ name: 'Slow_Slide', channels, samplers: [{ input: 1, output: 2 }] }],
      };
      rig.files.set('/box.gltf', JSON.stringify({ ...box, ...rest }));
      await show('/box.gltf');
      const seen = await page.evaluate(() => {
        const level = () => Number.parseInt(colourAt(viewer, { x: 32, y: 32 }), 10);
        const lit = level();
        viewer.exposure = 0.2;
        const dim = level();
        viewer.useCamera(viewer.model.cameras[0]);
        const away = level();
        viewer.play('slide');
        viewer.advance(1);
        return { lit, dim, away, arrived: level(), canOrbit: viewer.controls.enabled };
      });
      expect(seen).toMatchObject({ away: 0, canOrbit: false });
      expect(seen.lit).toBeGreaterThan(seen.dim);
      expect(seen.arrived).toBeGreaterThan(0);
    });

    test('leaves no WebGL context behind a stage that was disposed', async () => {
      const { page } = await openViewer();
      await page.evaluate(() => {
        window.contexts = Array.from({ length: 3 }, () => {
          const stage = new scene.Stage(document.querySelector('main'));
          stage.addStation('desk').join(new scene.AgentBus());
          stage.viewer.step();
          stage.dispose();
          return new WeakRef(stage.viewer.renderer.getContext());
        });
      });
      const survivors = async () => {
        await page.requestGC();
        return page.evaluate(() => contexts.filter((context) => context.deref()).length);
      };
      await expect.poll(survivors).toBe(0);
    });

    test('says what is wrong with a model, and loads one dropped as several files', async () => {
      const { page, show } = await openViewer();
      const glb = rig.files.get('/draco.glb');
      rig.files.set('/text.glb', '<html>').set('/short.glb', glb.subarray(0, 300));
      rig.files.set('/huge.glb', Buffer.alloc(50_000_001)).set('/empty.gltf', '{"asset": {"version": "2.0"}}');
      rig.files.set('/garbled.glb', Buffer.from(glb).fill(7, glb.length - 60));
      expect(await show('/text.glb')).toBe('text.glb cannot be shown. It is not a glTF 2.0 or GLB file.');
      expect(await show('/short.glb')).toContain('cut short');
      expect(await show('/huge.glb')).toContain('larger than 50 MB');
      expect(await show('/empty.gltf')).toContain('nothing in it to draw');
      expect(await show('/garbled.glb')).toContain('garbled.glb cannot be shown.');

      const drop = (names) =>
        page.evaluate(async (names) => {
          const dataTransfer = new DataTransfer();
          for (const name of names) dataTransfer.items.add(new File([await (await fetch(`/${name}`)).blob()], name));
          const { promise, resolve } = Promise.withResolvers();
          const stop = viewer.acceptDrops(resolve);
          viewer.renderer.domElement.dispatchEvent(new DragEvent('drop', { dataTransfer }));
          const outcome = await promise.finally(stop);
          return outcome.message ?? outcome.scene.getObjectByName('DEF-handL').type;
        }, names);
      expect(await drop(['rig.gltf'])).toContain('It needs rig.bin');
      expect(await drop(['rig.bin', 'rig.gltf'])).toBe('Bone');
    });
  });
});
