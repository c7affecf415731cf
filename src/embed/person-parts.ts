// This is the entry of /embed-input.js: what only a person who takes over, replies or instructs needs.
export { captureInput } from './client/input-capture.ts';
export { createInstructForm } from './element/instruct-form.ts';
export { createPrompts } from './element/prompts.ts';
export { createReplyForm } from './element/reply-form.ts';
