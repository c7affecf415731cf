/** The fields that hold a message's words, in the wire formats of all four providers. */
const TEXT_FIELDS = new Set(['content', 'text', 'output']);
const ARGUMENT_FIELDS = new Set(['arguments', 'args', 'input']);

const isSystem = ({ role }) => role === 'system' || role === 'developer';
const isReply = ({ role, type }) =>
  ['assistant', 'model'].includes(role) || ['function_call', 'reasoning'].includes(type);
const isPicture = (part) => ['image', 'image_url', 'input_image'].includes(part.type) || 'inlineData' in part;
const lengthOf = (pieces) => pieces.reduce((sum, { text = '' }) => sum + text.length, 0);

/**
 * Counts what a model is sent, on the wire. A request repeats the conversation so far, so only what the request before
 * it did not hold is counted. It wraps the global `fetch`, so install it before the server starts in this process.
 */
export function installPromptMeter() {
  const send = globalThis.fetch;
  let tally = createTally();
  globalThis.fetch = async (input, init) => {
    const request = readModelRequest(init?.body);
    const current = tally;
    const response = await send(input, init);
    // A request that failed is sent again, and counted then.
    if (request && response.ok) current.add(request);
    return response;
  };
  return {
    /** Returns the counts since the last call. */
    take() {
      const { counts } = tally;
      tally = createTally();
      return counts;
    },
  };
}

function createTally() {
  const counts = { turns: 0, chars: 0, replyChars: 0, pictures: 0, systemChars: 0, toolChars: 0 };
  let previous = { shown: [], replies: [] };
  return {
    counts,
    add(request) {
      const shown = added(previous.shown, request.shown);
      counts.turns++;
      counts.chars += lengthOf(shown);
      counts.pictures += shown.filter(({ picture }) => picture).length;
      counts.replyChars += lengthOf(added(previous.replies, request.replies));
      counts.systemChars = lengthOf(request.system);
      counts.toolChars = request.toolChars;
      previous = request;
    },
  };
}

/** The pieces of `after` that `before` lacks. Words that are said a second time count a second time. */
function added(before, after) {
  const left = before.map(({ text, picture }) => text ?? picture);
  return after.filter(({ text, picture }) => {
    const index = left.indexOf(text ?? picture);
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}

function readModelRequest(text) {
  if (typeof text !== 'string' || !text.startsWith('{')) return undefined;
  const body = JSON.parse(text);
  const messages = body.messages ?? body.input ?? body.contents;
  if (!Array.isArray(messages)) return undefined;
  return {
    system: piecesOf([body.system, body.systemInstruction, body.instructions, messages.filter(isSystem)]),
    shown: piecesOf(messages.filter((message) => !isSystem(message) && !isReply(message))),
    replies: piecesOf(messages.filter(isReply)),
    toolChars: body.tools ? JSON.stringify(body.tools).length : 0,
  };
}

/** The texts and pictures in a value, without the roles, ids and other framing around them. */
function piecesOf(value, field = 'text') {
  if (!value) return [];
  if (ARGUMENT_FIELDS.has(field)) return [{ text: typeof value === 'string' ? value : JSON.stringify(value) }];
  if (typeof value !== 'object') return TEXT_FIELDS.has(field) ? [{ text: String(value) }] : [];
  if (Array.isArray(value)) return value.flatMap((item) => piecesOf(item, field));
  if (isPicture(value)) return [{ picture: JSON.stringify({ ...value, cache_control: undefined }) }];
  return Object.entries(value).flatMap(([name, item]) => piecesOf(item, name));
}
