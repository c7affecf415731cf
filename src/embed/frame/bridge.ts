const SOURCE = 'agent-computer';

export type Command = (...args: unknown[]) => unknown;

/** Drops what `postMessage` could not clone, such as functions and nodes. */
const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));

/** Takes commands from the parent window, if its origin is allowed. Returns the way to send it events. */
export function openBridge(
  allowed: string[],
  commands: Map<string, Command>,
): (type: string, detail?: unknown) => void {
  // If the browser names neither the ancestor nor the referrer, the parent's first message gives its origin.
  let parentOrigin = location.ancestorOrigins?.[0] ?? (document.referrer && new URL(document.referrer).origin);

  function send(message: object): void {
    if (parent !== window && allowed.includes(parentOrigin)) {
      parent.postMessage({ source: SOURCE, ...message }, parentOrigin);
    }
  }

  addEventListener('message', async ({ source, origin, data }) => {
    if (source !== parent || !allowed.includes(origin) || data?.source !== SOURCE || data.type !== 'command') return;
    parentOrigin = origin;
    const { id, command, args = [] } = data;
    try {
      const run = commands.get(command);
      if (!run) throw new Error(`There is no command "${command}". This view has: ${[...commands.keys()].join(', ')}.`);
      if (!Array.isArray(args)) throw new Error('args must be an array.');
      send({ type: 'reply', id, result: plain(await run(...args)) });
    } catch (error) {
      const { code = 'invalid_request', message } = error as Error & { code?: string };
      send({ type: 'reply', id, error: { code, message } });
    }
  });

  return (type, detail) => send({ type, detail: plain(detail) });
}
