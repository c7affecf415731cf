import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { nameNetwork } from '../../protocol/tokens.ts';

/** Returns an error's first line without URLs. Libraries quote the whole request and its URL, which may hold a key. */
export function summarizeError(error: unknown): string {
  const [line = ''] = messageOf(error).split('\n');
  return line.replace(/https?:\/\/\S+/g, 'its URL').slice(0, 200);
}

/** Finds an error of this class among the causes, because viem wraps whatever its transport throws. */
export function findCause<Found>(error: unknown, type: new (...parameters: never[]) => Found): Found | undefined {
  if (error instanceof type) return error;
  return error instanceof Error ? findCause(error.cause, type) : undefined;
}

export function chainUnavailable(message: string, retryAfterS = 5): AgentComputerError {
  return new AgentComputerError('chain_unavailable', message, { retryAfterS });
}

export function unavailable(what: string, cause: unknown): AgentComputerError {
  const own = findCause(cause, AgentComputerError);
  return own ?? chainUnavailable(`${what} did not answer (${summarizeError(cause)}).`);
}

/** Returns a wrapper for a network's calls, which turns their failures into `chain_unavailable`. */
export function askingNode(network: string): <Answer>(question: Promise<Answer>) => Promise<Answer> {
  return (question) =>
    question.catch((error) => Promise.reject(unavailable(`The node of ${nameNetwork(network)}`, error)));
}

export function nodeIsBehind(network: string, ms: number): AgentComputerError {
  const behind = `${Math.round(ms / 1000)} s behind this machine's clock`;
  return chainUnavailable(
    `The node of ${nameNetwork(network)} is ${behind}, so it cannot judge the payment. Try again shortly.`,
  );
}
