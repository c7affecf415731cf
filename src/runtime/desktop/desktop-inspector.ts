import type { Inspector } from '../../ports/inspection.ts';
import { findDoubt } from '../browser/observation/anchor-doubts.ts';
import { shownName } from '../browser/observation/element-text.ts';
import { listTexts } from '../browser/observation/page-texts.ts';
import { isChecked } from '../browser/observation/tick-state.ts';
import type { DesktopContext } from './actions/act.ts';
import { WindowAnchors } from './window-anchors.ts';
import { WindowIndex } from './window-index.ts';

export function createDesktopInspector({ observer, scrub }: DesktopContext): Inspector {
  return {
    // A window's tree has neither the classes nor the colours by which a message is known.
    readAlerts: async () => [],
    async readWording(signal) {
      const { lines, page, active } = await observer.read(signal);
      return { place: scrub(page?.url ?? active?.title ?? ''), texts: listTexts(lines, scrub) };
    },
    async findTarget(target, anchor, signal) {
      if (!anchor) return undefined;
      const view = await observer.read(signal);
      const index = new WindowIndex(view);
      const anchors = new WindowAnchors(view, scrub, index);
      const matches = anchors.find(target, anchor);
      const control = matches[target.nth ?? 0];
      const around = (): string[] => (control ? anchors.describeAround(control, matches) : []);
      const doubt = findDoubt(target, anchor, matches.length, around);
      if (doubt || !control) return doubt ?? { count: 0 };
      const ref = observer.refs.assignRef(index.sightingOf(control));
      const value = control.value !== undefined && { value: scrub(control.value) };
      return { count: 1, element: { ref, name: shownName(control, scrub), isChecked: isChecked(control), ...value } };
    },
  };
}
