const COLOURS = /* css */ `
  --bg: var(--agent-bg, light-dark(#fff, #121316));
  --surface: var(--agent-surface, light-dark(#f6f6f8, #1b1c21));
  --text: var(--agent-text, light-dark(#17181c, #ededf0));
  --muted: var(--agent-muted, light-dark(#62646f, #9b9da9));
  --line: var(--agent-line, light-dark(#e5e5ea, #2a2b32));
  --accent: var(--agent-accent, light-dark(#4b50d6, #9ea3ff));
  --good: var(--agent-good, light-dark(#12713f, #5fd394));
  --warn: var(--agent-warn, light-dark(#855400, #f0bd5a));
  --bad: var(--agent-bad, light-dark(#bb2a22, #ff8f87));
`;
/** Safari has `light-dark()` only since 17.5. */
const LIGHT_COLOURS = COLOURS.replace(/light-dark\((#\w+), #\w+\)/g, '$1');

/**
 * Colours, and the controls that every panel uses. The short names are set below the host, where a page's own
 * `--agent-text: var(--text)` makes no cycle.
 */
export const THEME = /* css */ `
:host { display: block; container-type: inline-size; color-scheme: light dark; }
:host > * { ${COLOURS} }
@supports not (color: light-dark(red, red)) { :host > * { ${LIGHT_COLOURS} color-scheme: light; } }
:host([theme=light]) { color-scheme: light; }
:host([theme=dark]) { color-scheme: dark; }
:host([hidden]), [hidden] { display: none !important; }
* { box-sizing: border-box; scrollbar-width: thin; }
p, ol, pre, form { margin: 0; padding: 0; }
b { font-weight: 600; }
svg {
  width: 16px; height: 16px; flex: none; fill: none;
  stroke: currentColor; stroke-width: 1.4; stroke-linecap: round; stroke-linejoin: round;
}
[data-tone] { --tone: var(--muted); }
[data-tone=good] { --tone: var(--good); }
[data-tone=warn] { --tone: var(--warn); }
[data-tone=bad] { --tone: var(--bad); }
[data-tone=accent] { --tone: var(--accent); }

button, input {
  height: 30px; margin: 0; padding: 0 11px; font: inherit; color: inherit;
  background: var(--bg); border: 1px solid var(--line); border-radius: 7px;
}
input { min-width: 0; }
::placeholder { color: var(--muted); }
button {
  display: inline-flex; flex: none; gap: 6px; align-items: center; justify-content: center;
  font-weight: 500; white-space: nowrap; cursor: pointer;
}
button:hover { background: color-mix(in srgb, var(--text) 6%, var(--bg)); }
.icon { width: 30px; padding: 0; border: 0; }
.icon:not(:hover) { color: var(--muted); background: none; }
button.primary { color: var(--bg); background: var(--text); border: 0; }
button.danger { color: var(--bg); background: var(--bad); border: 0; }
.primary:hover, :disabled, [aria-busy=true] { opacity: .85; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
input:focus-visible, .side :focus-visible { outline-offset: -2px; }
kbd { padding: 1px 5px; font: inherit; font-size: 11px; border: 1px solid var(--line); border-radius: 5px; }

.i-spinner { animation: spin .9s linear infinite; }
@keyframes spin { to { rotate: 1turn; } }
@keyframes ring { from { scale: .2; opacity: .6; } }
@media (prefers-reduced-motion: reduce) { * { animation: none !important; transition: none !important; } }
@media (pointer: coarse) {
  button, input { height: 38px; }
  .icon { width: 38px; }
  input { font-size: 16px; }
  .hint { display: none; }
}
@media not (pointer: coarse) { .for-touch { display: none; } }
`;
