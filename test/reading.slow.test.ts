import { beforeAll, describe, expect, it } from 'vitest';
import { noLibraries, openLibrarySite } from './support/libraries.ts';
import { claim, noChromium, refOf, runtimeFor } from './support/pages.ts';

const named = ({ elements }) => elements.map(({ role, name, value }) => [role, name, value].filter(Boolean).join(' '));

describe.skipIf(noChromium || noLibraries)('reading real widgets', () => {
  let site;
  let session;
  const open = async (html, text) => {
    await session.go(site.add(html));
    return session.seen({ type: 'wait', text });
  };
  const react = async (view) =>
    `<div id="root"></div>${await site.script(`
    import { createElement as h, useState } from 'react'; import { createRoot } from 'react-dom/client'; import * as M from '@mui/material';
    createRoot(root).render(h(() => { ${view} }));`)}`;
  const JQUERY = '<script src="/lib/jquery/dist/jquery.js"></script>';

  beforeAll(async () => {
    site = await openLibrarySite();
    session = await claim(await runtimeFor([site]));
  });

  it('gives each Material UI widget one ref with its label, and shows its dialog alone', async () => {
    const html = await react(`const [isOpen, setOpen] = useState(false);
      const icon = h(M.SvgIcon, null, h('path', { d: 'M2 2h20v20H2z' }));
      return h('div', null,
        h(M.FormControl, { fullWidth: true }, h(M.InputLabel, { id: 'l' }, 'Size'),
          h(M.Select, { labelId: 'l', id: 's', label: 'Size', defaultValue: 'M' }, ['S', 'M'].map((size) => h(M.MenuItem, { value: size, key: size }, size)))),
        h(M.TextField, { label: 'Town', required: true }),
        h(M.FormControlLabel, { label: 'Gift', control: h(M.Checkbox, { defaultChecked: true }) }),
        h(M.Tooltip, { title: 'Delete' }, h(M.IconButton, { onClick: () => setOpen(true) }, icon)),
        h(M.Dialog, { open: isOpen }, h(M.DialogTitle, null, 'Sure?'), h(M.DialogActions, null, h(M.Button, null, 'Yes'))));`);
    const page = await open(html, 'Gift');
    expect(named(page)).toEqual(['combobox Size M', 'textbox Town', 'checkbox Gift checked', 'button Delete']);
    expect(page.text.match(/Size/g)).toHaveLength(1);
    await session.click('button', 'Delete');
    expect(named(await session.seen({ type: 'wait', text: 'Sure?' }))).toEqual([
      'dialog Sure?',
      'heading Sure?',
      'button Yes',
    ]);
  });

  it('gives a Select2 list one ref with its label, and marks the highlighted option', async () => {
    const page = await open(
      `<link rel="stylesheet" href="/lib/select2/dist/css/select2.css">${JQUERY}<script src="/lib/select2/dist/js/select2.js"></script>
      <label for="s">Country</label> <select id="s" style="width:200px"><option>Peru<option>Chad</select><script>$('#s').select2()</script>`,
      'Peru',
    );
    expect(named(page)).toEqual(['combobox Country Peru']);
    await session.click('combobox', 'Country');
    expect((await session.seen({ type: 'press', keys: 'ArrowDown' })).text).toMatch(/option "Chad" \(highlighted\)/);
  });

  it('shows a Bootstrap modal alone, and the page again when it closes', async () => {
    await open(
      `<link rel="stylesheet" href="/lib/bootstrap/dist/css/bootstrap.css"><script src="/lib/bootstrap/dist/js/bootstrap.bundle.js"></script>
      <button data-bs-toggle="modal" data-bs-target="#m">Open</button>${'<p>Page</p>'.repeat(130)}<div id="m" class="modal" tabindex="-1">
      <div class="modal-dialog"><div class="modal-content"><p>Inside</p><button data-bs-dismiss="modal">Close</button></div></div></div>`,
      'Open',
    );
    expect((await session.click('button', 'Open')).text).toMatch(
      /px\n\n\[e\d+\] dialog[^\n]*\nInside\n.*"Close"\n-- The rest[^\n]*$/,
    );
    expect((await session.click('button', 'Close')).text).toContain('Page\nPage');
  });

  it('gives a Leaflet map a box and a steady ref, and tells its markers apart', async () => {
    const page = await open(
      `<link rel="stylesheet" href="/lib/leaflet/dist/leaflet.css"><script src="/lib/leaflet/dist/leaflet.js"></script>
      <div id="map" style="width:600px;height:400px"></div><script>const view = L.map('map').setView([0, 0], 5);
      L.marker([2, -5]).addTo(view).bindPopup('West shop'); L.marker([-2, 5], { title: 'East' }).addTo(view).bindPopup('East shop')</script>`,
      'Leaflet',
    );
    expect(page.text).toMatch(/canvas "map" at x=8 y=8 w=600 h=400/);
    expect(page.text).toMatch(/button "Marker" at x=1\d\d y=.*\n.*button "Marker" text="East" at x=4\d\d/);
    await session.act({ type: 'click', ref: refOf(page, 'Marker') });
    expect(refOf(await session.seen({ type: 'wait', text: 'West shop' }), 'map')).toBe(refOf(page, 'map'));
  });

  it('reads every page of a DataTables table', async () => {
    const rows = Array.from({ length: 47 }, (_, row) => [String(row + 1), row % 3 ? `a|${row}` : '', 'same']);
    await open(
      `${JQUERY}<script src="/lib/datatables.net/js/dataTables.js"></script><table id="t"></table><script>
      new DataTable('#t', { data: ${JSON.stringify(rows)}, columns: ['No', 'Code', 'Kind'].map((title) => ({ title })) })</script>`,
      '47 entries',
    );
    const { table } = await session.act({ type: 'read_rows', next: { target: { name: 'Next' } } });
    expect(table).toMatchObject({ columns: ['No', 'Code', 'Kind'], rows });
  });

  it('reads an AG Grid that draws only some of its rows and columns', async () => {
    const columns = Array.from({ length: 14 }, (_, column) => `C${column}`);
    const rows = Array.from({ length: 120 }, (_, row) =>
      columns.map((_, column) => `${Math.floor(row / 2)}-${column}`),
    );
    const page = await open(
      `<script src="/lib/ag-grid-community/dist/ag-grid-community.js"></script><div id="g" style="height:500px"></div><script>
      agGrid.createGrid(g, { rowData: ${JSON.stringify(rows)}, columnDefs: ${JSON.stringify(columns)}.map((headerName, at) =>
        ({ headerName, valueGetter: ({ data }) => data[at], pinned: at === 0 })) })</script>`,
      '0-1',
    );
    expect(page.text).not.toContain('59-13');
    expect((await session.act({ type: 'read_rows' })).table).toMatchObject({ columns, rows });
  });
});
