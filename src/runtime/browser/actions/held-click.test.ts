import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, PERSON, refusal, runtimeFor } from '../../../../test/support/pages.ts';

describe.skipIf(noChromium)('a click that is held while the page checks the field it left', () => {
  let site;
  let session;
  const send = () => session.act({ type: 'click', target: { role: 'button', name: 'Send' } });
  const title = async () => (await session.driver.observe()).title;

  /** Fills a field that takes the answer of `check` as its value when it is left. The title lists the mouse's events. */
  async function fillForm(check) {
    await session.go(
      site.add(`<input id="f" aria-label="F" onblur="fetch('${site.add(check)}').then((answer) => answer.text()).then((text) => { value = text })">
        <button>Send</button><script>const log = (text) => { document.title += text + ';' };
        f.oninput = () => { f.oninput = null; onclick = () => log('click ' + f.value);
          onmousedown = onmouseup = ({ type, target }) => log(type + ' ' + target.localName) }</script>`),
    );
    await session.fill('F', '50');
  }

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]));
  });

  it('is stopped if a request changes the value', async () => {
    await fillForm((_, response) => response.end('10'));
    await expect(send()).rejects.toMatchObject(refusal('action_failed', /now holds "10".* not delivered/));
    expect(await title()).not.toContain('click');
    expect((await send()).observation.title).toContain('click 10');
  });

  it('is kept from a button that acts when it is released', async () => {
    await session.go(
      site.add(`<input aria-label="F" onblur="value = 10"><button onmouseup="document.title = 'sent'">Send</button>`),
    );
    await session.fill('F', '50');
    await expect(send()).rejects.toMatchObject(refusal('action_failed', /now holds "10".* not delivered/));
    expect(await title()).not.toBe('sent');
  });

  it.each([
    ['form.requestSubmit()', /now holds "10".* not delivered/, false],
    [`fetch('/saved?f=' + f.value)`, /now holds "10".* was delivered, and a request followed/, true],
  ])('fails if a check that the click began changes the value before %s', async (sending, words, isSent) => {
    const check = site.add((_, response) => setTimeout(() => response.end('10'), 400));
    await session.go(
      site.add(`<form action="/saved"><input id="f" name="f" aria-label="F"><button type="button"
        onclick="fetch('${check}').then((answer) => answer.text()).then((text) => { f.value = text; ${sending} })">Send</button></form>`),
    );
    await session.fill('F', '50');
    await expect(send()).rejects.toMatchObject(refusal('action_failed', words));
    expect(site.requests.includes('/saved?f=10')).toBe(isSent);
  });

  it('lets go without a click when a person takes over', async () => {
    let takingOver;
    // The request comes with the press and is never answered, so the button is down when the person takes over.
    await fillForm(() => {
      takingOver = session.control.takeOver(PERSON);
    });
    await expect(send()).rejects.toThrow();
    await session.control.handBack(PERSON, await takingOver);
    expect(await title()).toMatch(/^mousedown button;(mousedown html;)?mouseup html;$/);
  });
});
