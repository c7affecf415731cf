import type { Panel, Picker, Picking } from './panel.ts';

/** The picker of a colour field: swatches, the page's own among them, a slider for each channel, and the hex code. */
export function createPalette({ make, button, input, grid, spanning }: Panel, { field, set, close }: Picking): Picker {
  const COLUMNS = 8;
  const HEX = /^#?([\da-f]{6})$/i;
  const COLOURS = `000000 444444 666666 999999 bbbbbb dddddd eeeeee ffffff ff0000 ff8800 ffff00 00cc00 00cccc 0000ff
    8800ff ff00ff ff9999 ffcc99 ffff99 99ee99 99eeee 9999ff cc99ff ff99ff 880000 884400 888800 006600 006666 000088
    440088 880088`.split(/\s+/);
  const offered = [...(field.list?.options ?? [])].flatMap(({ value }) => HEX.exec(value)?.[1] ?? []);

  const swatches = [...COLOURS, ...offered.slice(0, 3 * COLUMNS)].map((digits) => {
    const choose = (): void => {
      set(`#${digits}`);
      close();
    };
    const swatch = Object.assign(button('', choose, { name: `#${digits}` }), { className: 'swatch' });
    swatch.style.background = `#${digits}`;
    return swatch;
  });
  const mix = (): void => set(`#${sliders.map(({ value }) => Number(value).toString(16).padStart(2, '0')).join('')}`);
  const sliders = ['Red', 'Green', 'Blue'].map((name) => input(name, { type: 'range', max: '255' }, mix));
  const code = input('Hex code', { maxLength: 7 }, (text) => HEX.test(text) && set(text.replace(/^#?/, '#')));
  const rows = [...sliders, code].flatMap((control) => {
    const label = make('small', control.ariaLabel ?? '');
    label.style.gridColumn = '1 / span 2';
    return [label, spanning(COLUMNS - 2, control)];
  });
  // It is built once, since a slider that was replaced would drop out of the person's drag.
  const whole = grid(COLUMNS, ...swatches, ...rows, spanning(COLUMNS, button('Done', close)));
  whole.style.width = '240px';

  return {
    draw() {
      if (!code.matches(':focus') || !HEX.test(code.value)) code.value = field.value;
      for (const [index, slider] of sliders.entries())
        slider.value = String(Number.parseInt(field.value.slice(1 + 2 * index, 3 + 2 * index), 16));
      return [whole];
    },
  };
}
