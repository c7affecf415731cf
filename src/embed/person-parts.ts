// This is the entry of /embed-input.js: what only a person who takes over needs.
export { captureInput } from './client/input-capture.ts';
export { createPrompts } from './element/prompts.ts';
