import { Connection } from '../../sdk/connection.ts';

/** Exchanges a control link's ticket for a token. A ticket works once, so the token is kept for a reload of this tab. */
export async function redeemTicket(server: string, ticket: string): Promise<string> {
  const key = `agent-computer:${ticket}`;
  const kept = withStorage((storage) => storage.getItem(key));
  if (kept) return kept;
  const { token } = await new Connection(server).call('POST /api/tickets', { json: { ticket } });
  withStorage((storage) => storage.setItem(key, token));
  return token;
}

/** A browser may deny a frame its storage, and the only loss is that the link does not survive a reload. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
