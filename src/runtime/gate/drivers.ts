import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { AgentComputerError, hasCode, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { Mutex } from '../../base/mutex.ts';
import { anySignal, within } from '../../base/waiting.ts';
import type { Documents } from '../../documents/documents.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { Driver } from '../../ports/driver.ts';
import type { FileContent, Files } from '../../ports/files.ts';
import { Action } from '../../protocol/action.ts';
import { type ActionReport, Batch, type BatchOutcome } from '../../protocol/batch.ts';
import { parseInput } from '../../protocol/fields.ts';
import { type FileEntry, FileTextQuery, MAX_FILES, PageNumber } from '../../protocol/file.ts';
import { type ActionOutcome, ObservationQuery, type OutcomeQuery } from '../../protocol/observation.ts';
import { PageLogQuery } from '../../protocol/page-log.ts';
import { type DeliveredReply, describeReply } from '../../protocol/reply.ts';
import type { GateAccess } from './access.ts';
import type { ActionLog } from './action-log.ts';
import { batchFailure } from './batch-failure.ts';
import type { Gate, Grant } from './gate.ts';
import type { HelpRequests } from './help-request.ts';
import type { ActionRun, Surface, SurfaceAction } from './surface.ts';
import type { TakeoverPrivacy } from './takeover-privacy.ts';

export interface DriverParts {
  surface: Surface;
  files: Files;
  documents: Documents;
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
  #given: FileEntry[] = [];

  constructor(parts: DriverParts) {
    this.#parts = parts;
  }

  createDriver(access: GateAccess): Driver {
    const { surface, files, documents, vault, gate, privacy, help, log, handover } = this.#parts;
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
    const { inspector } = surface;
    return {
      inspector: inspector && {
        readAlerts: (signal) => this.#call(signal, (all) => look(all, (inner) => inspector.readAlerts(inner))),
        readWording: (signal) => this.#call(signal, (all) => look(all, (inner) => inspector.readWording(inner))),
        findTarget: (target, anchor, signal) =>
          this.#call(signal, (all) => look(all, (inner) => inspector.findTarget(target, anchor, inner))),
      },
      observe: (query = {}, signal) => this.#call(signal, (all) => observe(parseInput(ObservationQuery, query), all)),
      screenshot: (signal) => this.#call(signal, (all) => look(all, (inner) => surface.screenshot(inner))),
      pageLog: (query = {}, signal) =>
        this.#call(signal, (all) =>
          look(all, async () => {
            const read = surface.readPageLog?.(parseInput(PageLogQuery, query));
            if (!read) throw new AgentComputerError('action_failed', 'Only a browser keeps its requests and console.');
            return read;
          }),
        ),
      act: (input, signal, query = {}) =>
        this.#call(signal, async (all) => {
          const action = parseInput(Action, input);
          if (action.type !== 'ask_human') {
            // Each of a program's actions waits for a grant of its own, which its earlier `navigate` may be holding.
            const holder = gate.holder();
            const isOwn = holder?.span === 'action' && isDeepStrictEqual(holder.actor, access.actor);
            if (action.type === 'navigate' && isOwn) surface.abandonNavigation?.();
            let hasBegun = false;
            const begin = (): void => {
              hasBegun = true;
            };
            return access
              .withGrant(all, (grant) => this.#act(action, grant, all, query, begin))
              .catch((error: unknown) => Promise.reject(hasBegun ? error : markUndelivered(error)));
          }
          if (access.actor.kind === 'person') throw new AgentComputerError('action_failed', 'You are the person.');
          const run = await access.withGrant(all, async (grant) => this.#createRun(action, grant, all));
          let reply: DeliveredReply | undefined;
          const ask = (): Promise<void> =>
            log.record(run, async () => {
              reply = await help.ask(action, all);
            });
          await (access.keepAlive?.(ask) ?? ask());
          const observation = await observe(query, all);
          if (reply) return { observation, note: describeReply(reply), reply };
          return { observation, note: 'A person has handed control back.' };
        }),
      open: (url, signal) =>
        this.#call(signal, (all) => {
          const action = parseInput(Action, { type: 'navigate', url }) as SurfaceAction;
          return access.withGrant(all, (grant) => this.#perform(action, grant, all, async () => undefined));
        }),
      actAll: (input, signal, query = {}) =>
        this.#call(signal, (all) => {
          const actions = parseInput(Batch, { actions: input }).actions as SurfaceAction[];
          return access.withGrant(all, (grant) => this.#actAll(actions, grant, all, query));
        }),
      writeFile: (name, content, signal, ifExists) =>
        this.#call(signal, async (all) => {
          const store = async (held: AbortSignal): Promise<FileEntry> => {
            await gate.unpaused(held);
            const isPrivate = access.actor.kind === 'person';
            const entry = await files.put(name, whileHeld(content, held), { ifExists, isPrivate });
            privacy.noteFiles([entry]);
            if (access.givesFiles) this.#given = [...this.#given.slice(1 - MAX_FILES), entry];
            return entry;
          };
          if (access.givesFiles) return access.whileReadable(all, store);
          return access.withGrant(all, (grant) => store(anySignal(all, grant.signal)));
        }),
      files: (signal) => this.#call(signal, (all) => surface.downloadsDone(all).then(() => this.#listFiles())),
      givenFiles: () => this.#given.map((entry) => ({ ...entry, name: vault.scrub(entry.name) })),
      readText: (name, query = {}, signal) =>
        this.#call(signal, async (all) => {
          await this.#listFiles();
          return documents.readText(this.#parts, name, parseInput(FileTextQuery, query), all);
        }),
      drawPage: (name, page, signal) =>
        this.#call(signal, (all) =>
          access.whileReadable(all, (inner) =>
            documents.drawPage(this.#parts, name, parseInput(PageNumber, page), inner),
          ),
        ),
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

  async #actAll(
    actions: SurfaceAction[],
    grant: Grant,
    signal: AbortSignal,
    query: OutcomeQuery,
  ): Promise<BatchOutcome> {
    const { surface, mutex } = this.#parts;
    const done: ActionReport[] = [];
    try {
      for (const action of actions.slice(0, -1)) {
        const { report } = await this.#perform(action, grant, signal, async () => undefined);
        done.push(report);
      }
      const { observation, ...report } = await this.#act(actions.at(-1) as SurfaceAction, grant, signal, query);
      return { done: [...done, report], observation };
    } catch (error) {
      const observation = await mutex
        .run(() => runUnlessAborted(anySignal(signal, grant.signal), (inner) => surface.observe(query, inner)))
        .catch(ignoreError('observing after a failure'));
      throw batchFailure(error, actions.length, { index: done.length, done, ...(observation && { observation }) });
    }
  }

  async #act(
    action: SurfaceAction,
    grant: Grant,
    signal: AbortSignal,
    query: OutcomeQuery,
    onInput?: () => void,
  ): Promise<ActionOutcome> {
    const observe = (inner: AbortSignal) => this.#parts.surface.observe(query, inner);
    const { seen, report } = await this.#perform(action, grant, signal, observe, onInput);
    return { observation: seen, ...report };
  }

  #perform<Seen>(
    action: SurfaceAction,
    grant: Grant,
    signal: AbortSignal,
    lookAfter: (signal: AbortSignal) => Promise<Seen>,
    onInput?: () => void,
  ): Promise<{ seen: Seen; report: ActionReport }> {
    const { surface, vault, mutex, log, privacy } = this.#parts;
    const run = this.#createRun(action, grant, signal);
    if (action.type === 'navigate' && !run.signal.aborted) surface.abandonNavigation?.();
    return mutex.run(async () => {
      const { mayInput } = run;
      await mayInput();
      if (action.type === 'upload') await this.#listFiles();
      run.mayInput = async () => {
        await mayInput();
        if (action.type !== 'wait') privacy.agentGaveInput();
        onInput?.();
      };
      try {
        const performing = surface.perform(action, run);
        const observing = performing.then(() => runUnlessAborted(run.signal, lookAfter));
        // This only marks the rejection as handled. A failure is thrown by one of the awaits below.
        observing.catch(() => {});
        // The observation is requested before the event is emitted, so that listeners run while the browser works.
        await log.record(run, () => performing.then(() => setImmediate()));
        const seen = await observing;
        const { table, problems = [] } = run;
        const notes = [...run.notes, ...problems.map(({ label, detail }) => `${label}: ${detail}.`)];
        return {
          seen,
          report: { ...(notes.length > 0 && { note: vault.scrub(notes.join(' ')) }), ...(table && { table }) },
        };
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
