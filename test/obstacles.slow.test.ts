import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { AgentComputer } from '../src/sdk/index.ts';
import { skipWithoutDesktop } from './support/desktops.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { openSite } from './support/pages.ts';
import { noBrowser, runCli, serve } from './support/server.ts';

const CODE = '481516';
const html =
  (status, body, headers = {}) =>
  (_request, response) =>
    response
      .writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...headers })
      .end(`<!doctype html>${body}`);
// The frames' addresses are paths on the test's own site, which end like those of the providers.
const frame = (src, style = '') => `<iframe src="/${src}" width="300" height="80" style="${style}"></iframe>`;
const ARTICLE = `<h1>News</h1>${'<p>The harbour reopens on Monday, after a winter of repairs to its wall.</p>'.repeat(40)}`;
const LOGIN =
  '<form><input name="u" aria-label="User"><input type="password" aria-label="Password"><button>Log in</button></form>';
const PUZZLE = html(403, '<title>Access to this page has been denied</title><div id="px-captcha">Press & Hold</div>');

describe.skipIf(noBrowser)('what stands between an agent and its work', () => {
  let site;
  let neighbour;
  let server;
  let computer;
  let model;
  let replies;

  beforeAll(async () => {
    [site, neighbour] = [await openSite(), await openSite()];
    model = await startModelServer((request) => {
      const next = replies.shift();
      return typeof next === 'function' ? next(request) : next;
    });
    const flags = ['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl];
    server = await serve([
      '--price',
      '0',
      ...[site, neighbour].flatMap(({ endpoint }) => ['--allow-private', endpoint]),
      ...flags,
    ]);
    computer = new AgentComputer(server);
    await server.api.put('/api/profiles/shop', { cookies: [{ name: 'sid', value: 'old', domain: '127.0.0.1' }] });
    return model.close;
  });

  async function hire(request, script = []) {
    replies = script;
    model.requests.length = 0;
    const session = await computer.startSession({ record: false, allowDomains: ['127.0.0.1'], ...request });
    onTestFinished(() => session.stop().then(() => {}));
    return session;
  }
  async function asked(session) {
    await expect.poll(async () => (await session.info()).needsHuman, { timeout: 30_000 }).not.toBeNull();
    return (await session.info()).needsHuman.reason;
  }
  const framed = (page, host?) => `<iframe src="${site.add(page, host)}" width="400" height="300"></iframe>`;
  const open = async (session, page) => (await session.do({ type: 'navigate', url: site.add(page) })).observation;

  test('words and a secret code reach a model with no takeover, and the code is never shown', async () => {
    const form = site.add(
      '<form><input name="otp" aria-label="Code"></form><script>document.write(location.search)</script>',
    );
    const session = await hire({ task: 'Confirm', startUrl: form, keepAlive: true }, [
      call('ask_human', { reason: 'Which colour?' }),
      call('ask_human', { reason: 'Which size?' }),
      call('ask_human', { reason: 'What is the code?' }),
      call('type', { target: { name: 'Code' }, text: '{{CODE}}\n' }),
      finish('Confirmed.'),
    ]);
    await asked(session);
    await session.reply({ text: 'Teal' });
    await expect.poll(() => asked(session)).toBe('Which size?');
    await server.api.post(`/api/sessions/${session.id}/instructions`, { instruction: 'Take the large one' });
    await expect.poll(() => asked(session)).toBe('What is the code?');
    const options = { env: { AGENT_COMPUTER_API_KEY: server.apiKey }, input: `${CODE}\n` };
    const replied = await runCli(['sessions', 'reply', session.id, '--code', '--server', server.url], options);
    expect(replied.stdout).toContain('{{CODE}} on 127.0.0.1');
    expect((await session.result()).status).toBe('succeeded');
    expect(model.requests[1].news).toContain('A person replied: "Teal"');
    expect(model.requests[2].news).toContain('Take the large one');
    expect(site.requests.at(-1) + site.requests.at(-2)).toContain(`otp=${CODE}`);
    await expect(session.reply({ text: 'Late' })).rejects.toThrow(/Nothing in this session is waiting/);
    await session.stop();
    expect(JSON.stringify([model.requests, await session.bundle(), server.logs()])).not.toContain(CODE);
  });

  test('a reply reaches a caller and the later steps of a playbook', async () => {
    const startUrl = site.add('<form><input name="a" aria-label="Answer"></form>');
    const caller = await hire({ startUrl, secrets: { CODE: { value: 'hirers-own' } } });
    const asking = caller.do({ type: 'ask_human', reason: 'The code?' });
    await asked(caller);
    await expect(caller.reply({})).rejects.toThrow(/give text, secret or both/);
    await caller.reply({ text: `It is ${CODE}`, secret: CODE });
    expect((await asking).reply).toEqual({
      text: 'It is {{CODE_2}}',
      secret: { name: 'CODE_2', domains: ['127.0.0.1'] },
    });

    const playbook = [
      { type: 'ask_human', reason: 'Which colour?', name: 'colour' },
      { type: 'ask_human', reason: 'The code?', name: 'SMS' },
      { type: 'type', target: { name: 'Answer' }, text: '{{colour}}-{{SMS}}\n' },
    ];
    const played = await hire({ startUrl, playbook });
    await asked(played);
    await played.reply({ text: 'teal' });
    await expect.poll(() => asked(played)).toBe('The code?');
    await played.reply({ secret: CODE });
    expect(await played.result()).toMatchObject({ status: 'succeeded', output: { colour: 'teal' } });
    expect(site.requests.join()).toContain(`a=teal-${CODE}`);
  });

  test('challenges and blocks are told from the pages that only look like them', async () => {
    const session = await hire({});
    const field = '<input aria-label="Name">';
    const pages = [
      ['block Cloudflare', html(403, '<h1>Sorry, you have been blocked</h1>Cloudflare Ray ID: 8a1')],
      ['block Akamai', html(403, '<title>Access Denied</title>Reference #18.2d351ab8.1557333295.a4e16ab')],
      ['block DataDome', html(403, frame('geo.captcha-delivery.com/captcha/?t=bv'))],
      ['challenge DataDome', html(403, frame('geo.captcha-delivery.com/captcha/?t=fe'))],
      ['challenge PerimeterX', PUZZLE],
      ['challenge AWS WAF', html(405, 'Let us confirm', { 'X-Amzn-Waf-Action': 'captcha' })],
      ['challenge Imperva', frame('_Incapsula_Resource?CWUDNSAI=9')],
      ['challenge reCAPTCHA', `<form>${frame('recaptcha/api2/anchor?size=normal')}<button>Go on</button></form>`],
      ['challenge hCaptcha', ARTICLE + frame('hcaptcha.html#frame=challenge')],
      ['captcha_field reCAPTCHA', ARTICLE + field + frame('recaptcha/api2/anchor?size=normal')],
      [
        'captcha_field Turnstile',
        `${field}<div style="height:65px"><input type="hidden" name="cf-turnstile-response"></div>`,
      ],
      ['captcha_field Turnstile', `${field}<div class="cf-turnstile" style="height:65px"></div>`],
      [
        'none',
        `${field}<div class="cf-turnstile" style="height:65px"><input type="hidden" name="cf-turnstile-response" value="t"></div>`,
      ],
      [
        'none',
        `Shop<div class="grecaptcha-badge">${frame('recaptcha/api2/anchor?size=invisible')}</div>${frame('recaptcha/api2/bframe', 'visibility:hidden')}`,
      ],
      [
        'none',
        '<title>Just a moment...</title>On CAPTCHAs: "Verify you are human", "Sorry, you have been blocked", says Cloudflare.',
      ],
      [
        'none',
        html(403, '<title>Access denied</title>Ask an administrator.', { server: 'cloudflare', 'cf-ray': '8a1' }),
      ],
      [
        'none',
        html(522, '<div id="cf-error-details">Connection timed out. Error code 522. Cloudflare Ray ID: 8a1</div>'),
      ],
      [
        'none',
        'Shop<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script><script src="/_Incapsula_Resource?SWJIYLWA=1"></script>',
      ],
    ];
    for (const [wanted, page] of pages) {
      const { obstacle, text } = await open(session, page);
      expect(obstacle ? `${obstacle.kind} ${obstacle.provider}` : 'none', text).toBe(wanted);
      if (/^(block|challenge)/.test(wanted)) expect(text).toContain('"windowed"');
    }
  });

  test('an interstitial that clears is waited out, and one that stays calls a person until it goes', async () => {
    let isOpen = false;
    const reloading = html(403, '<script>setTimeout(() => location.reload(), 700)</script>', {
      'cf-mitigated': 'challenge',
    });
    const guarded = site.add((...exchange) => (isOpen ? html(200, 'Prices') : reloading)(...exchange));
    const session = await hire({ task: 'Read the prices', startUrl: guarded }, [finish('Read.')]);
    expect(await asked(session)).toMatch(/challenge for bots \(Cloudflare\)/);
    expect(model.requests).toEqual([]);
    isOpen = true;
    expect((await session.result()).summary).toBe('Read.');
    expect(model.requests[0].page).toContain('Prices');

    const anubis = `<script id="anubis_challenge" type="application/json">{}</script><meta http-equiv="refresh" content="1;${guarded}">`;
    const played = await hire({
      playbook: [
        { type: 'navigate', url: site.add(anubis) },
        { type: 'expect', text: 'Prices', ms: 0 },
      ],
    });
    expect((await played.result()).status).toBe('succeeded');
    await played.stop();
    expect(JSON.stringify(await played.bundle())).not.toContain('ask_human');
  });

  test('a playbook asks for a person at a challenge, and does not succeed while it stands', async () => {
    const session = await hire({ playbook: [{ type: 'navigate', url: site.add(PUZZLE) }] });
    await asked(session);
    await session.handBack(await session.takeOver());
    expect(await session.result()).toMatchObject({ status: 'failed', summary: expect.stringContaining('PerimeterX') });
  });

  test('sign-in pages are told from other pages with a password field', async () => {
    const secrets = { PW: { value: 'plum-tree', domains: ['127.0.0.1'] } };
    const session = await hire({ profile: 'shop', secrets, allowDomains: ['127.0.0.1', 'other.localhost'] });
    const password = '<input type="password" aria-label="Password">';
    const pages = [
      [true, LOGIN],
      [true, `<title>Anmelden</title>${ARTICLE}${LOGIN}`],
      [true, '<h1>Sign in</h1><title>Sign in</title><input type="email" autocomplete="username"><button>Next</button>'],
      [true, `${ARTICLE}<dialog>${LOGIN}</dialog><script>document.querySelector('dialog').showModal()</script>`],
      [true, `<select>${'<option>A language of the world'.repeat(60)}</select>${LOGIN}`],
      [true, '<h1>Two-step verification</h1><input autocomplete="one-time-code"><button>Go</button>'],
      [
        true,
        `<div><template shadowrootmode="closed"><p><template shadowrootmode="closed">${LOGIN}</template></p></template></div>`,
      ],
      [true, framed(LOGIN)],
      [true, `<h1>Welcome</h1>${framed(framed(LOGIN), 'other.localhost')}`],
      [true, `<title>Sign in</title>${ARTICLE}${framed(LOGIN, 'other.localhost')}`],
      [
        true,
        `<frameset cols="20%,*"><frame src="${site.add('<a href="/">Log out</a>')}"><frame src="${site.add(LOGIN)}">`,
      ],
      [false, ARTICLE + framed(LOGIN, 'other.localhost')],
      [false, `<a href="/">Log out</a>${framed(LOGIN, 'other.localhost')}`],
      [false, framed('Prices')],
      [false, `<header>${LOGIN}</header><p>Prices</p>`],
      [false, `<div>${LOGIN}</div><h1>Prices</h1>`],
      [false, ARTICLE + LOGIN],
      [false, `<h1>Change password</h1><form>${password}${password}<button>Go</button></form>`],
      [false, `<h1>Account</h1><form><input aria-label="Email">${password}<button>Update</button></form>`],
      [false, `<title>Login settings</title><a href="/">Log out</a><form>${password}<button>Go on</button></form>`],
    ];
    for (const [wanted, page] of pages)
      expect((await open(session, page)).obstacle?.kind === 'sign_in', page.slice(-200)).toBe(wanted);
  });

  test('an expired login ends a run, names its remedy, and leaves the profile as it was', async () => {
    const signIn = site.add(html(200, LOGIN, { 'set-cookie': 'sid=; Max-Age=0' }));
    const startUrl = site.add(html(302, '', { location: signIn }));
    const message = `The login of profile "shop" has expired: the site shows its sign-in page. Renew it with: agent-computer login shop --url ${startUrl}`;
    for (const job of [{ task: 'Read my orders' }, { playbook: [{ type: 'expect', text: 'Orders' }] }]) {
      const session = await hire({ ...job, startUrl, profile: 'shop', saveProfile: true });
      expect(await session.result()).toMatchObject({ status: 'failed', summary: message });
      await session.stop();
      expect(model.requests).toEqual([]);
      expect((await server.api.get('/api/profiles/shop')).body.cookies).toMatchObject([{ value: 'old' }]);
    }
    const caller = await hire({ profile: 'shop' });
    const basic = await open(caller, html(401, 'No entry', { 'www-authenticate': 'Basic realm="Shop"' }));
    expect(basic.obstacle.kind).toBe('login_expired');
    const declined = (await caller.do({ type: 'dialog', accept: false })).observation;
    expect(declined.obstacle.kind).toBe('login_expired');
  });

  test('another application on the same host is not said to have expired', async () => {
    const first = await hire({ profile: 'ported', saveProfile: true });
    await open(first, html(200, 'Orders', { 'set-cookie': 'sid=1' }));
    await first.stop();
    const later = await hire({ profile: 'ported', saveProfile: true });
    const { obstacle } = (await later.do({ type: 'navigate', url: neighbour.add(LOGIN) })).observation;
    expect(obstacle).toMatchObject({ kind: 'sign_in', message: expect.stringContaining('has no login for it') });
    expect((await open(later, LOGIN)).obstacle.kind).toBe('login_expired');
  });

  test('a guided login is not saved on a sign-in form in a frame', async () => {
    const startUrl = site.add(html(200, framed(LOGIN), { 'set-cookie': 'visitor=1' }));
    const session = await hire({ guidedLogin: true, windowed: false, profile: 'framed', startUrl });
    await expect(session.endLogin({ save: true })).rejects.toThrow(/still a sign-in page/);
  });

  describe.skipIf(skipWithoutDesktop())('on a desktop', () => {
    test('challenges and sign-in pages are told from other pages', async () => {
      const secrets = { PW: { value: 'plum-tree', domains: ['*'] } };
      const allowDomains = ['127.0.0.1', 'other.localhost'];
      const session = await hire({ tier: 'desktop', profile: 'shop', secrets, allowDomains });
      const field = '<input aria-label="Name">';
      const widget = (tick) =>
        `<iframe src="${site.add(`<input type="checkbox" aria-label="Human" ${tick}>`)}?/recaptcha/api2/anchor"></iframe>`;
      const pages = [
        ['block Cloudflare', html(403, '<h1>Sorry, you have been blocked</h1>Cloudflare Ray ID: 8a1')],
        ['challenge DataDome', html(403, frame('geo.captcha-delivery.com/captcha/?t=fe'))],
        ['challenge reCAPTCHA', widget('')],
        ['captcha_field reCAPTCHA', field + ARTICLE + widget('')],
        ['none', field + widget('checked')],
        ['none', `Shop${frame('recaptcha/api2/bframe', 'visibility:hidden')}`],
        ['none', `Shop${frame('recaptcha/api2/bframe', 'position:absolute;top:-10000px')}`],
        ['none', `${ARTICLE}Sorry, you have been blocked, says Cloudflare.`],
        ['sign_in', LOGIN],
        ['sign_in', framed(LOGIN, 'other.localhost')],
        ['none', ARTICLE + LOGIN],
      ];
      for (const [wanted, page] of pages) {
        const { obstacle, text } = await open(session, page);
        expect([obstacle?.kind ?? 'none', obstacle?.provider].join(' ').trim(), text).toBe(wanted);
      }
    }, 180_000);

    test('an expired login ends a run and leaves the profile, and a challenge calls a person', async () => {
      const signIn = site.add(html(200, LOGIN, { 'set-cookie': 'sid=; Max-Age=0' }));
      const startUrl = site.add(html(302, '', { location: signIn }));
      const job = { tier: 'desktop', task: 'Read my orders' };
      const session = await hire({ ...job, startUrl, profile: 'shop', saveProfile: true });
      expect(await session.result()).toMatchObject({ status: 'failed', summary: expect.stringMatching(/has expired/) });
      await session.stop();
      expect((await server.api.get('/api/profiles/shop')).body.cookies).toMatchObject([{ value: 'old' }]);
      expect(await asked(await hire({ ...job, startUrl: site.add(PUZZLE) }))).toMatch(/PerimeterX/);
      expect(model.requests).toEqual([]);
    }, 180_000);
  });

  test('a run that has secrets for the site signs in and saves, and one that signs out has not expired', async () => {
    const out = site.add(html(200, LOGIN));
    const home = site.add(html(200, `Orders <a href="${out}">Log out</a>`, { 'set-cookie': 'sid=new' }));
    const startUrl = site.add(LOGIN.replace('<form>', `<form action="${home}">`));
    const playbook = [{ type: 'type', target: { name: 'Password' }, text: '{{PW}}\n' }];
    const session = await hire({
      startUrl,
      playbook,
      profile: 'shop',
      saveProfile: true,
      secrets: { PW: { value: 'plum-tree' } },
    });
    expect((await session.result()).summary).toBe("Ran the playbook's 1 step.");
    await session.stop();
    expect((await server.api.get('/api/profiles/shop')).body.cookies).toMatchObject([{ value: 'new' }]);
    const leaving = await hire({
      startUrl: home,
      profile: 'shop',
      playbook: [{ type: 'click', target: { name: 'Log out' } }],
    });
    expect((await leaving.result()).status).toBe('succeeded');
  });
});
