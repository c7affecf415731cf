import type { CameraPreset, Stage, Station } from '../../scene/index.ts';
import { button, createChangeDetector, fill, part } from '../element/dom.ts';

const LABELS = { shoulder: 'Desk', screen: 'Screen', face: 'Face', wide: 'Room' } as const;
/** A press that moves further than this was turning the camera. */
const MAX_CLICK_PX = 5;

/** Makes the camera's buttons. A click on a monitor also moves in, and a click beside it moves back out. */
export function createCameraBar(stage: Stage, move: (preset: CameraPreset, station?: Station) => void) {
  const node = part('div', 'cameras');
  Object.assign(node, { role: 'group', ariaLabel: 'Camera' });
  const canvas = stage.viewer.renderer.domElement;
  const hasChanged = createChangeDetector();
  let pressed = { x: 0, y: 0 };

  canvas.addEventListener('pointerdown', ({ x, y }) => {
    pressed = { x, y };
  });
  canvas.addEventListener('pointermove', ({ x, y, buttons }) => {
    if (buttons !== 0) return;
    const isOnMonitor = stage.stationAt(x, y) !== undefined;
    if (stage.preset === 'screen') canvas.style.cursor = isOnMonitor ? '' : 'zoom-out';
    else canvas.style.cursor = isOnMonitor ? 'zoom-in' : 'grab';
  });
  canvas.addEventListener('click', ({ x, y }) => {
    if (Math.hypot(x - pressed.x, y - pressed.y) > MAX_CLICK_PX) return;
    const station = stage.stationAt(x, y);
    if (station) move('screen', station);
    else if (stage.preset === 'screen') move('shoulder');
  });

  function next(): void {
    const { stations, subject, preset } = stage;
    const index = preset === 'wide' || !subject ? 0 : stations.indexOf(subject) + 1;
    move(preset === 'wide' ? 'shoulder' : preset, stations[index % stations.length]);
  }

  function update(): void {
    const hasDesk = stage.stations.some(({ desk }) => desk);
    const isCrowd = stage.stations.length > 1;
    if (hasChanged([hasDesk, isCrowd])) {
      const presets = Object.entries(LABELS).map(([preset, label]) =>
        Object.assign(
          button(label, () => move(preset as CameraPreset)),
          { value: preset },
        ),
      );
      fill(node, ...(hasDesk ? [...presets, isCrowd && button('Next agent', next)] : []));
    }
    for (const each of node.querySelectorAll('button')) {
      if (each.value) each.ariaPressed = String(each.value === stage.preset);
    }
  }

  return { node, update };
}
