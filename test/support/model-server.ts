import { json } from 'node:stream/consumers';
import { listen } from './loopback.ts';
import { FORMATS } from './model-formats.ts';

/** A reply of one tool call: an action's type and fields, or observe, screenshot, write_file and so on. */
export const call = (name, input = {}) => ({ calls: [{ name, input }] });

/** A reply of several calls. */
export const together = (...replies) => ({ calls: replies.flatMap((reply) => reply.calls) });

/** Give it a turn of its own: the brain accepts no success before the model has seen the last action's outcome. */
export const finish = (summary, output?) => call('finish', { status: 'succeeded', summary, output });

/** The ref of an element in `request.page`, such as `refIn(page, 'button "Buy"')`. */
export function refIn(page, element, nth = 0) {
  const before = page.split(`] ${element}`).slice(0, -1)[nth];
  if (before === undefined) throw new Error(`There is no ${element} in:\n${page}`);
  return before.slice(before.lastIndexOf('[') + 1);
}

/**
 * A scripted model on loopback, which answers in the wire format of whichever provider it is called as, and refuses
 * requests that the provider would. It tests our loop, and says nothing about how well a model does.
 *
 * `script` is a list of replies, whose last one repeats, or a single reply. A reply is
 * `{text?, calls?: [{name, input}], thinking?, cutOff?, refusal?, usage?}`, an error `{status, message?, headers?}`,
 * `{drop: true}`, or a function of the request that returns or resolves with one of those.
 *
 * @example
 * const model = await startModelServer([call('click', { target: { role: 'button', name: 'Buy' } }), finish('Bought.')]);
 * // serve --model openai-compatible/scripted --model-base-url ${model.baseUrl}
 */
export async function startModelServer(script, formats = FORMATS) {
  const replies = [script].flat();
  const requests = [];
  /** The complaints about requests that never reached the script. */
  const refusals = [];

  async function answer(incoming, response) {
    const send = (status, body, headers = {}) => {
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    };
    const [provider, format] = Object.entries(formats).find(([, { path }]) => path.test(incoming.url)) ?? [];
    if (!format) return send(404, { error: { message: 'Not found' } });

    const body = incoming.method === 'GET' ? {} : await json(incoming);
    if (format.answerAside) return send(200, format.answerAside(body));
    const complaint = format.complaint(body, incoming.headers);
    if (complaint) {
      refusals.push(complaint);
      return send(complaint.status ?? 400, complaint.body ?? format.error(400, complaint));
    }

    const texts = stringsIn(format.messages(body));
    const request = {
      provider,
      body,
      headers: incoming.headers,
      key: format.key(incoming.headers),
      index: requests.length,
      /** All that the conversation says. */
      text: texts.join('\n'),
      /** The newest page that the model was shown whole, with the changes that it has been told of since. */
      page: texts
        .slice(texts.findLastIndex((text) => text.includes('The page now:\n')))
        .filter((text) => text.includes('The page now:'))
        .join('\n'),
      /** What followed the model's last reply. */
      news: stringsIn(format.messages(body).slice(format.messages(body).findLastIndex(format.isReply) + 1)).join('\n'),
    };
    const next = replies[Math.min(requests.length, replies.length - 1)];
    requests.push(request);
    const reply = typeof next === 'function' ? await next(request) : next;

    if (reply.drop) return response.destroy();
    if (reply.status) {
      return send(
        reply.status,
        reply.body ?? format.error(reply.status, reply.message ?? 'Scripted error'),
        reply.headers,
      );
    }
    const calls = (reply.calls ?? []).map((made, index) => ({ id: `${request.index}_${index}`, ...made }));
    const usage = { input: 100, cached: 0, output: 10, ...reply.usage };
    send(200, format.reply({ ...reply, calls, usage }, body));
  }

  const server = await listen((incoming, response) => {
    answer(incoming, response).catch((error) => {
      response.writeHead(400).end(JSON.stringify({ error: { message: `The script threw: ${error.message}` } }));
    });
  });
  return { ...server, baseUrl: `${server.url}/v1`, requests, refusals };
}

function stringsIn(value) {
  if (typeof value === 'string') return [value];
  return value && typeof value === 'object' ? Object.values(value).flatMap(stringsIn) : [];
}
