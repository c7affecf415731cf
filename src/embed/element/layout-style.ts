/** The viewer fills the height that it is given. Given none, the screen's shape decides. */
export const LAYOUT = /* css */ `
.frame {
  display: flex; flex-direction: column; height: 100%; max-height: inherit; overflow: hidden;
  font: 13px/1.45 var(--agent-font, system-ui, sans-serif); font-variant-numeric: tabular-nums;
  text-align: start; overflow-wrap: anywhere; color: var(--text); background: var(--bg);
  border: 1px solid var(--line); border-radius: var(--agent-radius, 12px);
}
.frame:fullscreen { border: 0; border-radius: 0; }
.body, .main, .side, .steps { display: flex; flex-direction: column; flex: 1 1 auto; min-width: 0; min-height: 0; }
.body { overflow: hidden auto; }
.main { flex: 0 1 auto; min-height: 200px; }
.side { border-top: 1px solid var(--line); }
.steps { flex-basis: 210px; min-height: 96px; }
.outcome { flex: 0 1 auto; max-height: 300px; min-height: 44px; }

.screen {
  position: relative; flex: 1 1 auto; width: 100%; min-height: 0; aspect-ratio: var(--ratio, 16 / 9);
  overflow: hidden; background: var(--surface);
}
.screen:has(.dialog) { min-height: 230px; }
.mat, .cover, .veil { position: absolute; inset: 0; display: flex; align-items: center; justify-content: center; }
.mat { container-type: size; }
::slotted(*) { width: 100% !important; height: 100% !important; }
.picture { position: relative; width: min(100cqw, 100cqh * var(--ratio, 16 / 9)); aspect-ratio: var(--ratio, 16 / 9); }
canvas { position: absolute; inset: 0; width: 100%; height: 100%; }

@container (min-width: 760px) {
  .body { flex-direction: row; overflow: hidden; }
  .main { flex: 1 1 0; min-height: 0; }
  .side { flex: 0 0 clamp(260px, 27cqw, 360px); contain: size; border-top: 0; border-left: 1px solid var(--line); }
  .outcome { flex: none; max-height: 62%; }
}
@container (max-width: 559px) {
  .header { flex-wrap: wrap; }
  .header .name { flex: 1 1 0; }
  .header .task { order: 1; flex-basis: 100%; }
  .task:empty, .hint, .controls .clock { display: none; }
}
@container (max-width: 419px) {
  .controls:has(.primary:not([hidden])) .tools { flex: 1 0 100%; }
  .tools .primary { flex: 1; }
  .header:has(.cost:not([hidden])) .name { display: none; }
  .time { margin-left: auto; }
  [title=Forward] { display: none; }
}

[data-phase=unavailable] .side,
:host([hide~=header]) .header,
:host([hide~=time]) .time,
:host([hide~=cost]) .cost,
:host([hide~=help]) .help,
:host([hide~=address]) [data-takeover=idle] .address,
:host([hide~=cursor]) .cursor,
:host([hide~=control]) .control,
:host([hide~=controls]) .controls,
:host([hide~=steps]) .steps,
:host([hide~=outcome]) .outcome,
:host([hide~=instruct]) .instruct,
:host([hide~=task]) .task { display: none; }
:host([hide~=task]) .name, [data-phase=unavailable] .main { flex-grow: 1; }
:host([hide~=steps]) .body { flex-direction: column; }
:host([hide~=steps]) .main { flex: 1 1 auto; min-height: 0; }
:host([hide~=steps]) .side { flex: none; contain: none; border: 0; }
:host([hide~=steps]) .outcome { max-height: 220px; border-top: 1px solid var(--line); border-bottom: 0; }
`;
