import { beforeAll, describe, expect, it } from 'vitest';
import { noLibraries, openLibrarySite } from './support/libraries.ts';
import { claim, noChromium, refusal, runtimeFor } from './support/pages.ts';

const PLACES = [
  'Guinea',
  'Guinea-Bissau',
  'New York (NY)',
  'North York',
  ...Array.from({ length: 40 }, (_, at) => `Room ${at}`),
];

describe.skipIf(noChromium || noLibraries)('choosing in real widgets', () => {
  let site;
  let session;
  let material;
  const fails = (acting, message) => expect(acting).rejects.toMatchObject(refusal('action_failed', message));
  /** Each page puts what the library says is chosen in its title. */
  async function open(html) {
    const { elements } = await session.go(site.add(html));
    const { ref } = elements.findLast(({ role }) => /combobox|searchbox/.test(role));
    return async (...values) => {
      const { observation, note } = await session.act({ type: 'select', ref, values });
      return note?.replace(/^Chose "[^"]+" for "[^"]+"\.$/, '') || observation.title;
    };
  }
  const mui = (name, props = {}) =>
    `<div id="box" data-name="${name}" data-props='${JSON.stringify(props)}' style="width:400px"></div>${material}`;
  const select2 = (attributes, options = {}) => `<link rel="stylesheet" href="/lib/select2/dist/css/select2.css">
    <script src="/lib/jquery/dist/jquery.js"></script><script src="/lib/select2/dist/js/select2.js"></script>
    <select ${attributes} style="width:400px">${attributes ? '' : '<option>Choose'}<option>${PLACES.join('<option>')}</select>
    <script>$('select').select2(${JSON.stringify(options)}).on('change', (event) => { document.title = $(event.target).val() })</script>`;

  beforeAll(async () => {
    site = await openLibrarySite();
    session = await claim(await runtimeFor([site]));
    material = await site.script(`import { createElement as h } from 'react'; import { flushSync } from 'react-dom';
      import { createRoot } from 'react-dom/client';
      ${['Autocomplete', 'Button', 'Checkbox', 'MenuItem', 'Select', 'TextField'].map((name) => `import ${name} from '@mui/material/${name}';`).join('')}
      const places = ${JSON.stringify(PLACES)};
      const props = JSON.parse(box.dataset.props);
      const tell = (value) => { document.title = value };
      const widgets = {
        Select: () => h(Select, { fullWidth: true, defaultValue: '', onChange: (event) => tell(event.target.value), ...props },
          places.map((value) => h(MenuItem, { key: value, value }, value))),
        Autocomplete: () => h(Autocomplete, { options: places, onChange: (_, value) => tell(value), ...props,
          renderInput: (field) => h(TextField, { ...field, label: 'Place' }) }),
        Dead: () => [h(Checkbox, { key: 1, checked: false, slotProps: { input: { 'aria-label': 'Agree' } } }), h(Button, { key: 2 }, 'Submit')],
      };
      flushSync(() => createRoot(box).render(widgets[box.dataset.name]()));`);
  });

  it.each([
    ['Material UI Select', () => mui('Select')],
    ['Material UI Autocomplete', () => mui('Autocomplete')],
    ['Select2', () => select2('')],
    ['Select2 with no search box', () => select2('', { minimumResultsForSearch: -1 })],
  ])('chooses in %s', async (_, page) => {
    const choose = await open(page());
    expect(await choose('Room 38')).toBe('Room 38');
    expect(await choose('bissau')).toBe('Guinea-Bissau');
    await fails(choose('York'), /several options with "York": "New York \(NY\)", "North York"/);
    await fails(choose('Paris'), /no option "Paris"/);
    expect((await session.driver.observe()).title).toBe('Guinea-Bissau');
    expect(await choose('Guinea')).toBe('Guinea');
  });

  it.each([
    ['Material UI Select', () => mui('Select', { multiple: true, defaultValue: [] })],
    ['Material UI Autocomplete', () => mui('Autocomplete', { multiple: true })],
    ['Select2', () => select2('multiple')],
  ])('adds several in %s, and takes none back', async (_, page) => {
    const choose = await open(page());
    expect(await choose('Guinea', '(NY)')).toBe('Guinea,New York (NY)');
    expect(await choose('Guinea', 'Room 2')).toBe('Guinea,New York (NY),Room 2');
  });

  describe('pointed at by its label', () => {
    const options = `<option value="">Choose${PLACES.map((place, at) => `<option value="v${at}">${place}`).join('')}`;
    const around = (files, attributes, script) => `<link rel="stylesheet" href="/lib/${files[0]}">
      <script src="/lib/${files[1]}"></script><label for="list">Place</label><select id="list" ${attributes}>${options}</select>
      <script>${script}</script>`;
    const choices = (attributes = '') =>
      around(
        ['choices.js/public/assets/styles/choices.css', 'choices.js/public/assets/scripts/choices.js'],
        attributes,
        `const widget = new Choices(list); list.onchange = () => { document.title = [widget.getValue()].flat().map(({ label }) => label) }`,
      );
    const tom = (attributes = '') =>
      around(
        ['tom-select/dist/css/tom-select.css', 'tom-select/dist/js/tom-select.complete.js'],
        attributes,
        `new TomSelect(list, { onChange() { document.title = this.items.map((value) => this.options[value].text) } })`,
      );
    let antScript;
    const ant = (props) =>
      `<label for="list">Place</label><div id="box" data-props='${JSON.stringify(props)}'></div>${antScript}`;
    const choose = async (...values) => {
      const { elements } = await session.driver.observe();
      const { role } = elements.findLast(({ name, role }) => name === 'Place' && role === 'combobox') ?? {
        role: 'any',
      };
      const { observation, note } = await session.act({ type: 'select', target: { role, name: 'Place' }, values });
      return note ?? observation.title;
    };

    beforeAll(async () => {
      antScript = await site.script(`import { createElement as h } from 'react'; import { flushSync } from 'react-dom';
        import { createRoot } from 'react-dom/client'; import Select from 'antd/es/select';
        const options = ${JSON.stringify(PLACES)}.map((label, at) => ({ label, value: 'v' + at }));
        const onChange = (_, chosen) => { document.title = [chosen].flat().map(({ label }) => label) };
        flushSync(() => createRoot(box).render(h(Select, { id: 'list', options, onChange, style: { width: 400 }, ...JSON.parse(box.dataset.props) })));`);
    });

    it.each([
      ['Choices.js', () => choices()],
      ['Tom Select', () => tom()],
      ['Ant Design', () => ant({ defaultValue: 'v1' })],
      ['Ant Design with a search', () => ant({ defaultValue: 'v1', showSearch: true, optionFilterProp: 'label' })],
    ])('changes the choice of %s', async (_, page) => {
      await session.go(site.add(page()));
      expect(await choose('Room 38')).toBe('Room 38');
      expect(await choose('Guinea')).toBe('Guinea');
      await fails(choose('Paris'), /no option "Paris"/);
    });

    it.each([
      ['Choices.js', () => choices('multiple')],
      ['Tom Select', () => tom('multiple')],
      ['Ant Design', () => ant({ mode: 'multiple', optionFilterProp: 'label' })],
    ])('adds several in %s, and takes none back', async (_, page) => {
      await session.go(site.add(page()));
      expect(await choose('Room 3', 'Room 37')).toBe('Room 3,Room 37');
      expect(await choose('Room 3', 'Guinea')).toBe('Room 3,Room 37,Guinea');
    });

    it('takes the value of a hidden option', async () => {
      await session.go(site.add(choices()));
      expect(await choose('v1')).toBe('Guinea-Bissau');
    });
  });

  it('fails where Material UI keeps its value, and sees through its ripple', async () => {
    await fails((await open(mui('Select', { value: 'Guinea' })))('Room 1'), /did not take the option/);
    await session.go(site.add(mui('Dead')));
    expect((await session.act({ type: 'click', target: { role: 'button', name: 'Submit' } })).note).toMatch(
      /Nothing changed/,
    );
    await fails(session.click('checkbox', 'Agree'), /still unchecked/);
  });
});
