import type { ScreenSource } from '../../scene/index.ts';
import type { SessionView } from '../client/session-view.ts';
import { createChangeDetector } from '../element/dom.ts';
import { type Cover, coverOf } from '../element/wording.ts';

const CARD_WIDTH = 960;

/** Gives a monitor the session's picture, or in its place the same notices as the flat viewer shows. */
export function createSessionScreen(view: SessionView): ScreenSource {
  const card = document.createElement('canvas');
  const hasChanged = createChangeDetector();
  let drawable = view.canvas;

  function choose(): boolean {
    const { screen } = view.state;
    const cover = coverOf(view.state, view.takeover.status);
    if (!hasChanged([cover, cover && screen])) return false;
    if (cover) drawCard(card, cover, screen ? screen.width / screen.height : 16 / 9);
    drawable = cover ? card : view.canvas;
    return true;
  }
  choose();

  return {
    get drawable() {
      return drawable;
    },
    get width() {
      return drawable.width;
    },
    get height() {
      return drawable.height;
    },
    onFrame(listener) {
      const stopFrames = view.on('frame', () => drawable === view.canvas && listener());
      const stopChanges = view.on('change', () => choose() && listener());
      return () => {
        stopFrames();
        stopChanges();
      };
    },
  };
}

function drawCard(card: HTMLCanvasElement, { title, text = '' }: Cover, aspect: number): void {
  const [width, height] = [CARD_WIDTH, Math.round(CARD_WIDTH / aspect)];
  const pen = Object.assign(card, { width, height }).getContext('2d');
  if (!pen) return;
  const sky = pen.createLinearGradient(0, 0, width * 0.3, height);
  sky.addColorStop(0, '#2c2f6b');
  sky.addColorStop(1, '#6a4a8f');
  pen.fillStyle = sky;
  pen.fillRect(0, 0, width, height);
  Object.assign(pen, { fillStyle: '#fff', textAlign: 'center', font: '600 54px system-ui, sans-serif' });
  pen.fillText(title, width / 2, height / 2, width * 0.9);
  Object.assign(pen, { fillStyle: '#dcd6f7', font: '32px system-ui, sans-serif' });
  pen.fillText(text, width / 2, height / 2 + 60, width * 0.9);
}
