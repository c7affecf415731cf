/** The log is a reversed column of one list, which keeps it scrolled to its end until the visitor scrolls away. */
export const PANELS = /* css */ `
.header {
  display: flex; flex: none; gap: 4px 10px; align-items: center; min-height: 46px; padding: 8px 14px 8px 12px;
  white-space: nowrap; border-bottom: 1px solid var(--line);
}
.status {
  display: flex; flex: none; gap: 6px; align-items: center; padding: 2px 9px 2px 8px; font-size: 12px; font-weight: 500;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 10%, var(--bg)); border-radius: 99px;
}
.status::before { content: ''; width: 6px; height: 6px; background: currentColor; border-radius: 50%; }
.name, .task, .control, .address input, .tabs button { overflow: hidden; text-overflow: ellipsis; }
.name { font-weight: 600; }
.task { flex: 1 1 0; }
.task, .time, .control, .hint, .clock, .caption, .advice, .cover p, .outcome span { color: var(--muted); }
.help {
  display: flex; flex: none; flex-wrap: wrap; align-items: center; gap: 8px; padding: 9px 14px;
  border-bottom: 1px solid var(--line);
  background: color-mix(in srgb, var(--warn) 10%, var(--bg));
}
.help svg { color: var(--warn); }
.help p { flex: 1 1 240px; }
.help form, .help label { display: flex; align-items: center; gap: 8px; white-space: nowrap; }
.reply { flex: 1 1 380px; min-width: 0; }
.reply > input { flex: 1; width: 0; }
.reply label input { height: auto; margin: 0; accent-color: var(--accent); }

.address { flex: none; border-bottom: 1px solid var(--line); }
.address form { display: flex; gap: 2px; padding: 5px 8px; }
.address input { flex: 1; background: var(--surface); border: 0; }
.address input:read-only { padding: 0 6px; color: var(--muted); background: none; }
.tabs { display: flex; gap: 4px; padding: 5px 8px; overflow-x: auto; }
.tabs span { display: flex; flex: 0 1 190px; min-width: 96px; color: var(--muted); border-radius: 7px; }
.tabs span:has([aria-current=true]) { color: var(--text); background: var(--surface); }
.tabs button:first-child { display: block; flex: 1; padding-right: 0; text-align: start; background: none; border: 0; }

.stale canvas { opacity: .4; }
[data-takeover=holding] .screen::after {
  content: ''; position: absolute; inset: 0; pointer-events: none; border: 1px solid var(--accent);
}
[data-takeover=holding] .screen:has(textarea:focus)::after { border-width: 3px; }
.cursor { position: absolute; pointer-events: none; transition: left .25s ease-out, top .25s ease-out; }
.cursor svg {
  position: absolute; left: -4px; top: -3px; width: 22px; height: 22px;
  fill: var(--agent-accent, #4b50d6); stroke: #fff; stroke-width: 1; filter: drop-shadow(0 1px 2px #0006);
}
.cursor i {
  position: absolute; inset: -20px; opacity: 0; border-radius: 50%;
  background: var(--agent-accent, #4b50d6); animation: ring .6s .2s ease-out;
}
.cover { flex-direction: column; gap: 3px; padding: 12px 20px; text-align: center; background: var(--surface); }
.cover span {
  display: flex; margin-bottom: 9px; padding: 10px; color: var(--muted);
  background: var(--bg); border: 1px solid var(--line); border-radius: 10px;
}
.cover b { font-size: 14px; }
.badge, .toast {
  position: absolute; inset-inline: 12px; width: fit-content; margin: auto; padding: 6px 12px; font-size: 12px;
  color: var(--bg); background: var(--text); border-radius: 8px; box-shadow: 0 0 0 1px var(--line), 0 4px 16px #0003;
}
.badge { top: 12px; animation: late 1.5s step-end; }
@keyframes late { from { opacity: 0; } }
.toast { bottom: 12px; }
.toast:empty { padding: 0; box-shadow: none; }
.veil { padding: 10px; background: #0007; }
.veil > div { display: flex; width: 380px; max-height: 100%; }
.dialog {
  display: grid; flex: 1; gap: 8px; padding: 16px; overflow: auto;
  background: var(--bg); border: 1px solid var(--line); border-radius: 12px; box-shadow: 0 12px 40px #0004;
}
.dialog p, .outcome p { white-space: pre-wrap; }
.dialog div { display: flex; gap: 6px; justify-content: end; margin-top: 4px; }

.controls, .tools, .replay { display: flex; gap: 6px; align-items: center; }
.controls { flex: none; flex-wrap: wrap; padding: 8px; white-space: nowrap; border-top: 1px solid var(--line); }
.tools { margin-left: auto; }
[data-takeover=holding] .control { padding: 0 6px; font-weight: 500; color: var(--accent); }
.replay { flex: 1; }
.replay input { flex: 1; width: 0; padding: 0; cursor: pointer; accent-color: var(--accent); }

.caption { display: flex; justify-content: space-between; padding: 12px 14px 6px; font-size: 12px; font-weight: 500; }
.log { display: flex; flex-direction: column-reverse; flex: 1 1 0; padding: 0 6px 6px; overflow-y: auto; }
.log ol { margin-bottom: auto; list-style: none; }
.step {
  display: flex; gap: 9px; align-items: start; width: 100%; height: auto; padding: 5px 8px;
  font-weight: 400; text-align: start; white-space: normal; color: var(--muted); border: 0;
}
.step span { flex: 1; }
.step svg { width: 14px; margin-top: 1px; color: var(--muted); }
.step time { font-size: 11px; line-height: 19px; white-space: nowrap; color: var(--muted); }
.step[aria-current] { background: var(--surface); }
[data-kind=action], [data-kind=download], [data-kind=control] { color: var(--text); }
[data-kind=error], [data-kind=error] svg { color: var(--bad); }
.outcome { display: grid; gap: 8px; padding: 12px 14px; overflow-y: auto; border-bottom: 1px solid var(--line); }
.outcome b { display: flex; gap: 8px; }
.outcome b svg { margin-top: 1px; color: var(--tone); }
.outcome pre {
  padding: 8px 10px; font: 12px/1.5 ui-monospace, monospace; white-space: pre-wrap;
  background: var(--surface); border-radius: 7px;
}
.outcome div { display: flex; gap: 8px; align-items: center; justify-content: space-between; }
.instruct { display: flex; gap: 4px; margin-top: auto; padding: 8px; border-top: 1px solid var(--line); }
.instruct input { flex: 1; }
`;
