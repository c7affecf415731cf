import type { Panel, Picker, Picking } from './panel.ts';

/** The list of a field's `<datalist>`, narrowed to the options that contain what has been typed. */
export function createSuggestions({ button, grid }: Panel, { field, set, redraw, close }: Picking): Picker {
  const MAX_SHOWN = 200;
  let values: string[] = [];
  let typed = field.value;
  let marked = -1;

  /** A field for several e-mail addresses is completed after its last comma. */
  const keptPart = (): string => (field.multiple ? (/^.*,/.exec(field.value)?.[0] ?? '') : '');

  function choose(value: string): void {
    set(keptPart() + value);
    close();
  }

  return {
    draw() {
      if (typed !== field.value) [typed, marked] = [field.value, -1];
      const sought = field.value.slice(keptPart().length).trim().toLowerCase();
      const options = [...(field.list?.options ?? [])]
        .filter(
          ({ disabled, value, label }) => !disabled && value && `${value}\n${label}`.toLowerCase().includes(sought),
        )
        .slice(0, MAX_SHOWN);
      values = options.map(({ value }) => value);
      const rows = options.map(({ value, label }, index) =>
        button(label && label !== value ? `${value} – ${label}` : value, () => choose(value), {
          isChosen: index === marked,
        }),
      );
      const list = Object.assign(grid(1, ...rows), { className: 'suggestions' });
      list.style.minWidth = `${Math.min(field.offsetWidth, innerWidth) - 14}px`;
      return rows.length > 0 ? [list] : [];
    },
    press(key) {
      const value = values[marked];
      if (key === 'Enter' && value !== undefined) {
        choose(value);
        return true;
      }
      if (values.length === 0 || (key !== 'ArrowDown' && key !== 'ArrowUp')) return false;
      marked = key === 'ArrowDown' ? (marked + 1) % values.length : (marked > 0 ? marked : values.length) - 1;
      redraw();
      return true;
    },
  };
}
