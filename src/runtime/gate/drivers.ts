import { setImmediate } from 'node:timers/promises';
import { AgentComputerError, hasCode, messageOf } from '../../base/errors.ts';
import type { Mutex } from '../../base/mutex.ts';
import { anySignal, within } from '../../base/waiting.ts';
import { scrubbedText } from '../../guard/scrubbed-text.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { Driver } from '../../ports/driver.ts';
import type { FileContent, Files } from '../../ports/files.ts';
import { Action } from '../../protocol/action.ts';
import { parseInput } from '../../protocol/fields.ts';
import type { FileEntry } from '../../protocol/file.ts';
import { type ActionOutcome, ObservationQuery } from '../../protocol/observation.ts';
import type { GateAccess } from './access.ts';
import type { ActionLog } from './action-log.ts';
import type { Gate, Grant } from './gate.ts';
import type { HelpRequests } from './help-request.ts';
import type { ActionRun, Surface } from './surface.ts';
import type { TakeoverPrivacy } from './takeover-privacy.ts';

export interface DriverParts {
  surface: Surface;
  files: Files;
  vault: SecretVault;
  gate: Gate;
  privacy: TakeoverPrivacy;
  help: HelpRequests;
  log: ActionLog;
  mutex: Mutex;
  ended: AbortSignal;
  /** Resolves once the latest change of holder is complete. */
  handover(): Promise<unknown>;
}

export class Drivers {
  readonly #parts: DriverParts;

  constructor(parts: DriverParts) {
    this.#parts = parts;
  }

  createDriver(access: GateAccess): Driver {
    const { surface, files, vault, gate, privacy, help, log, handover } = this.#parts;
    const look = <T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> =>
      access.whileReadable(signal, async (inner) => {
        await within(handover(), Number.POSITIVE_INFINITY, inner);
        return work(inner);
      });
    const observe = async (query: ObservationQuery, signal: AbortSignal) => {
      const observation = await look(signal, (inner) => surface.observe(query, inner));
      access.onObserved?.();
      return observation;
    };
    return {
      observe: (query = {}, signal) => this.#call(signal, (all) => observe(parseInput(ObservationQuery, query), all)),
      screenshot: (signal) => this.#call(signal, (all) => look(all, (inner) => surface.screenshot(inner))),
      act: (input, signal) =>
        this.#call(signal, async (all) => {
          const action = parseInput(Action, input);
          if (action.type !== 'ask_human') {
            let hasBegun = false;
            const begin = (): void => {
              hasBegun = true;
            };
            return access
              .withGrant(all, (grant) => this.#act(action, grant, all, begin))
              .catch((error: unknown) => Promise.reject(hasBegun ? error : markUndelivered(error)));
          }
          if (access.actor.kind === 'person') throw new AgentComputerError('action_failed', 'You are the person.');
          const run = await access.withGrant(all, async (grant) => this.#createRun(action, grant, all));
          const ask = (): Promise<void> => log.record(run, () => help.ask(action, all));
          await (access.keepAlive?.(ask) ?? ask());
          return { observation: await observe({}, all), note: 'A person has handed control back.' };
        }),
      writeFile: (name, content, signal, ifExists) =>
        this.#call(signal, (all) =>
          access.withGrant(all, async (grant) => {
            const held = anySignal(all, grant.signal);
            await gate.unpaused(held);
            const isPrivate = access.actor.kind === 'person';
            const entry = await files.put(name, whileHeld(content, held), { ifExists, isPrivate });
            privacy.noteFiles([entry]);
            return entry;
          }),
        ),
      files: (signal) => this.#call(signal, (all) => surface.downloadsDone(all).then(() => this.#listFiles())),
      readText: (name, signal) => this.#call(signal, () => scrubbedText(files, vault, name)),
      secretNames: () => vault.names(),
    };
  }

  /** Also notes the private names, because a room's folder may hold private files from an earlier computer. */
  async #listFiles(): Promise<FileEntry[]> {
    const entries = await this.#parts.files.list();
    this.#parts.privacy.noteFiles(entries);
    return entries;
  }

  /** Wraps every driver call, so that its error is scrubbed and has a code. */
  async #call<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    try {
      return await runUnlessAborted(anySignal(signal, this.#parts.ended), work);
    } catch (error) {
      if (signal?.aborted) throw signal.reason;
      this.#parts.ended.throwIfAborted();
      const { vault } = this.#parts;
      const { code, detail } =
        error instanceof AgentComputerError ? error : { code: 'action_failed' as const, detail: undefined };
      throw new AgentComputerError(code, vault.scrub(messageOf(error)), detail && { detail: vault.scrubDeep(detail) });
    }
  }

  #createRun(action: Action, grant: Grant, callerSignal: AbortSignal): ActionRun {
    const signal = anySignal(callerSignal, grant.signal);
    return {
      actor: grant.actor,
      signal,
      mayInput: () => this.#parts.gate.unpaused(signal),
      durable: action,
      notes: [],
    };
  }

  #act(
    action: Parameters<Surface['perform']>[0],
    grant: Grant,
    signal: AbortSignal,
    onInput: () => void,
  ): Promise<ActionOutcome> {
    const { surface, vault, mutex, log, privacy } = this.#parts;
    const run = this.#createRun(action, grant, signal);
    return mutex.run(async () => {
      const { mayInput } = run;
      await mayInput();
      if (action.type === 'upload') await this.#listFiles();
      run.mayInput = async () => {
        await mayInput();
        if (action.type !== 'wait') privacy.agentGaveInput();
        onInput();
      };
      try {
        const performing = surface.perform(action, run);
        const observing = performing.then(() => runUnlessAborted(run.signal, (inner) => surface.observe({}, inner)));
        // This only marks the rejection as handled. A failure is thrown by one of the awaits below.
        observing.catch(() => {});
        // The observation is requested before the event is emitted, so that listeners run while the browser works.
        await log.record(run, () => performing.then(() => setImmediate()));
        const observation = await observing;
        return run.notes.length > 0 ? { observation, note: vault.scrub(run.notes.join(' ')) } : { observation };
      } catch (error) {
        if (!run.isDelivered) throw error;
        // Without this warning the actor would retry the action, and might buy the same thing twice.
        const code = error instanceof AgentComputerError ? error.code : 'action_failed';
        const message = `The action was delivered, so do not repeat it, but its result was not seen. ${messageOf(error)}`;
        throw new AgentComputerError(code, message, { detail: { delivered: true } });
      } finally {
        privacy.agentActionEnded();
      }
    });
  }
}

/** Tells an actor that lost control before any of its input was sent that it can safely do the action again. */
function markUndelivered(error: unknown): unknown {
  if (!hasCode(error, 'control_held')) return error;
  return new AgentComputerError(error.code, error.message, { detail: { delivered: false, ...error.detail } });
}

/** Runs `work`, and throws away its result if the signal aborted meanwhile. */
export async function runUnlessAborted<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const result = await work(signal);
  signal.throwIfAborted();
  return result;
}

async function* whileHeld(content: FileContent, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  for await (const chunk of content instanceof Uint8Array ? [content] : content) {
    signal.throwIfAborted();
    yield chunk;
  }
  signal.throwIfAborted();
}
