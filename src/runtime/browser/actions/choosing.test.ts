import { beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, refusal, runtimeFor, valueIn } from '../../../../test/support/pages.ts';

const PLACES = ['Guinea', 'Guinea-Bissau', 'New York (NY)', 'North York', 'Room 15'];

describe.skipIf(noChromium)('select', () => {
  let site;
  let session;
  const open = (html) => session.go(site.add(html));
  const fails = (acting, message) => expect(acting).rejects.toMatchObject(refusal('action_failed', message));
  /** Every list is at the top left of its page. */
  const select = (...values) => session.act({ type: 'select', x: 30, y: 15, values });
  const chosen = async (value) => {
    const { observation, note } = await select(value);
    return note ? `${observation.title}: ${note}` : observation.title;
  };
  const plain = ({ places = PLACES, inside = '', choose = 'shown.textContent = document.title = place' } = {}) => `
    <div style="width:200px"><div id="shown" onclick="list.hidden = !list.hidden; draw()">Choose</div>
    <div id="list" hidden>${inside}<div id="rows"></div></div></div><p>Guinea is on the page too.</p>
    <script>function draw(search = '') {
      const found = ${JSON.stringify(places)}.filter((place) => place.toLowerCase().startsWith(search.toLowerCase()));
      rows.innerHTML = found.slice(0, 5).map((place) => '<div><b>' + place[0] + '</b>' + place.slice(1) + '</div>').join('');
    }
    rows.onclick = ({ target }) => { const place = target.closest('div').textContent; list.hidden = true; ${choose} }</script>`;
  const searchBox = '<input oninput="setTimeout(() => draw(value), 150)">';

  beforeAll(async () => {
    site = await openSite();
    session = await claim(await runtimeFor([site]), { secrets: { KEY: { value: 'WWWW-iiii-0042' } } });
  });

  it.each([
    [
      'a native list',
      `<select onchange="document.title = value"><option>Choose<option>${PLACES.join('<option>')}</select>`,
    ],
    ['plain divs', plain()],
    ['plain divs with a search box', plain({ inside: searchBox })],
  ])('takes a label or a clear part of one in %s', async (_, html) => {
    await open(html);
    expect(await chosen('guinea')).toBe('Guinea');
    expect(await chosen('bissau')).toBe('Guinea-Bissau: Chose "Guinea-Bissau" for "bissau".');
    await fails(select('York'), /several options with "York": "New York \(NY\)", "North York"/);
    await fails(select('5'), /no option "5". Its options are .*"Guinea"/);
    expect(await chosen('(NY)')).toMatch(/^New York \(NY\): Chose/);
  });

  it('searches for an option that is not shown at first', async () => {
    await open(plain({ places: [...PLACES, 'Zanzibar'], inside: searchBox }));
    await fails(select('zanz'), /no option "zanz". Its options are "Zanzibar"/);
    expect(await chosen('zanzibar')).toBe('Zanzibar');
  });

  it('takes an option of two lines as one, and opens a control of two lines', async () => {
    const option = (name) => `<div data-name="${name}"><div>${name} Lee</div><small>${name}@x.test</small></div>`;
    await open(`<div style="cursor:pointer" aria-label="Owner" onclick="list.hidden = false"><div>Owner</div><div id="shown">None</div></div>
      <div id="list" hidden onclick="shown.textContent = document.title = event.target.closest('[data-name]').dataset.name; hidden = true">
      ${option('Ann')}${option('Bob')}</div>`);
    const { observation, note } = await session.act({
      type: 'select',
      target: { role: 'clickable', name: 'Owner' },
      values: ['bob'],
    });
    expect([observation.title, note]).toEqual(['Bob', expect.stringMatching(/^Chose "Bob Lee[^"]*" for "bob".$/)]);
  });

  it('scrolls a list that draws only the rows in sight', async () => {
    await open(`<div id="shown" onclick="list.hidden = false; draw()">Choose</div>
      <div id="list" hidden style="height:200px;overflow:auto" onscroll="draw()"><div id="rows" style="height:2000px;position:relative"></div></div>
      <script>const draw = () => (rows.innerHTML = Array.from({ length: 11 }, (_, at) => Math.floor(list.scrollTop / 20) + at).filter((row) => row < 100)
        .map((row) => '<div style="position:absolute;top:' + row * 20 + 'px">Seat ' + row + '</div>').join(''));
      rows.onclick = ({ target }) => { shown.textContent = document.title = target.textContent; list.hidden = true }</script>`);
    expect(await chosen('73')).toBe('Seat 73: Chose "Seat 73" for "73".');
  });

  it('chooses in a list that is always open, without clicking another row', async () => {
    await open(`<ul aria-label="Places" style="height:60px;overflow:auto" onclick="document.title += event.target.textContent; event.target.className = 'selected'">
      <li>${PLACES.join('<li>')}</ul>`);
    const { title } = await session.seen({
      type: 'select',
      target: { role: 'scrollable', name: 'Places' },
      values: ['Room'],
    });
    expect(title).toBe('Room 15');
  });

  it.each([
    ['ignores the click', ''],
    ['shows another option', `shown.textContent = 'Guinea-Bissau'`],
  ])('fails when the list %s', async (_, choose) => {
    await open(plain({ choose }));
    await fails(select('Guinea'), /did not take the option "Guinea"/);
  });

  it('fails when a native list is put back a moment later', async () => {
    await open(`<select onchange="setTimeout(() => { value = 'S' }, 100)"><option>S<option>M</select>`);
    await fails(select('M'), /did not keep that choice/);
  });

  it('cannot be used to guess a secret', async () => {
    await open('<select aria-label="Key"><option>None<option>Key WWWW-iiii-0042</select>');
    await fails(select('WWWW-i'), /no option/);
    expect(valueIn((await select('{{KEY}}')).observation, 'Key')).toBe('Key {{KEY}}');
  });
});
