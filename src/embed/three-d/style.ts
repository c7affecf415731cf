/** These rules are added to the flat viewer's, whose controls the scene reuses. */
export const SCENE = /* css */ `
:host { width: 100%; aspect-ratio: 16 / 10; min-height: 180px; }
:host([mode='section']) { height: min(80vh, 760px); aspect-ratio: auto; }
:host([mode='floating']) {
  position: fixed; right: 16px; bottom: 16px; z-index: 2147483000; width: min(400px, 100vw - 32px); aspect-ratio: 5 / 4;
}
:host([mode='floating']) .frame { box-shadow: 0 12px 40px #0004; }
:host([mode='fullscreen']) { position: fixed; inset: 0; z-index: 2147483000; height: 100%; --agent-radius: 0; }
:host([slot='screen']) { height: 100%; min-height: 0; aspect-ratio: auto; --agent-radius: 0; }
:host([slot='screen']:not([theme])) { color-scheme: inherit; }
:host([data-staged]) { display: none; }

.frame {
  display: flex; flex-direction: column; height: 100%; overflow: hidden; contain: size;
  font: 13px/1.45 var(--agent-font, system-ui, sans-serif); font-variant-numeric: tabular-nums;
  text-align: start; color: var(--text); background: var(--bg); border-radius: var(--agent-radius, 12px);
}
.screen {
  position: relative; flex: 1; min-height: 0; overflow: hidden;
  background: var(--agent-backdrop, radial-gradient(
    130% 110% at 55% 30%, light-dark(#fff6e9, #55405c) 20%, light-dark(#f8dcc6, #221c33)
  ));
}
.canvas, .glass, .veil { position: absolute; inset: 0; }
.veil { display: flex; align-items: center; justify-content: center; }
.controls { background: var(--surface); }
.cameras {
  position: absolute; right: 10px; bottom: 10px; display: flex; flex-wrap: wrap; gap: 2px; padding: 3px; margin-left: 10px;
  background: color-mix(in srgb, var(--bg) 88%, transparent); border-radius: 10px; box-shadow: 0 1px 6px #5a2a1022;
}
.cameras button { height: 26px; padding: 0 9px; font-size: 12px; color: var(--muted); background: none; border: 0; }
.cameras button[aria-pressed='true'] { color: var(--bg); background: var(--text); }
.microphone { position: absolute; top: 10px; right: 10px; }
.toast { bottom: 50px; }
.flat { display: grid; gap: 8px; height: 100%; grid-template-columns: repeat(auto-fit, minmax(min(280px, 100%), 1fr)); }
.flat { overflow: auto; contain: size; }
.flat agent-session { min-height: 0; }
.portrait { place-self: center; width: min(50%, 200px); height: auto; stroke: none; }

.frame:not([data-takeover='holding']) .address,
.frame[data-takeover='holding'] .cameras,
.cameras:empty,
:host([hide~='cameras']) .cameras,
:host([hide~='bubbles']) [part='bubble'],
:host([hide~='controls']) .frame:not([data-takeover='holding']) .controls { display: none; }
@container (max-width: 559px) { .hint, .clock, .control { display: none; } }
`;
