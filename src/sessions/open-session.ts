import { AgentComputerError } from '../base/errors.ts';
import type { SessionFiles } from '../files/session-files.ts';
import { redactAddresses, redactAddressesDeep } from '../guard/redact-addresses.ts';
import type { FrameFeed } from '../media/frame-feed.ts';
import { SessionMedia } from '../media/media.ts';
import type { Computer } from '../ports/computer.ts';
import type { Control } from '../ports/control.ts';
import type { NeedsHuman } from '../protocol/control.ts';
import type { Ending } from '../protocol/endings.ts';
import type { EventBody } from '../protocol/event.ts';
import type { SignedCheckpoint } from '../protocol/proofs.ts';
import { queueAnchor } from '../provenance/anchors.ts';
import { createCheckpointSigner } from '../provenance/checkpoints.ts';
import { clipEvent } from '../provenance/clip-event.ts';
import { EventLog } from '../provenance/event-log.ts';
import type { Dependencies } from './dependencies.ts';
import type { PreparedHire } from './job.ts';
import type { Meter } from './meter.ts';
import { showsSecrets } from './recording.ts';
import { type SessionRecord, updateRecord } from './records.ts';
import { openStoredFiles } from './stored-files.ts';
import type { LiveState, Watchable } from './watchable.ts';
import { queueWebhook } from './webhooks.ts';
import { BrainRunner } from './work.ts';

const MAX_EVENTS = 100_000;
const MAX_LOG_MB = 64;
/** Time for a client whose connection broke to make another. */
const TETHER_GRACE_MS = 10_000;

/** The state of a session that is open on this node. `life.ts` moves it along. */
export class OpenSession implements Watchable {
  readonly record: SessionRecord;
  readonly hire: PreparedHire;
  readonly log: EventLog;
  readonly checkpoint: () => Promise<SignedCheckpoint>;
  readonly files: SessionFiles;
  readonly media: SessionMedia;
  readonly frames: FrameFeed;
  readonly brain: BrainRunner;
  computer: Computer | undefined;
  /** The last step, in words. */
  activity = '';
  lastUsedAt = 0;
  hadPerson = false;
  /** Those whom other nodes serve. */
  remoteWatchers = 0;
  ending: Ending | undefined;
  readonly #deps: Dependencies;
  readonly #abort = new AbortController();
  #saving: Promise<unknown>;
  #meter: Meter | undefined;
  #isAsking = false;
  #tethers = 0;
  #untethered: NodeJS.Timeout | undefined;

  /** `stored` resolves once the record is in the database. */
  constructor(deps: Dependencies, job: PreparedHire, record: SessionRecord, stored: Promise<unknown>) {
    this.#deps = deps;
    this.#saving = stored;
    this.hire = job;
    this.record = record;
    this.log = new EventLog(deps.db, record.id, stored, deps.nodeId);
    this.checkpoint = createCheckpointSigner(deps.db, deps.signingKeys, { issuer: deps.issuer, sessionId: record.id });
    this.files = job.room?.files ?? openStoredFiles(deps, record);
    this.media = new SessionMedia(deps.media, deps.logger);
    this.frames = this.media.frames;
    this.brain = new BrainRunner(this);
  }

  /** Aborts when the session begins to end. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get state(): LiveState {
    const control = this.computer?.control;
    return {
      control: control?.state() ?? { holder: null, waiting: [] },
      needsHuman: control?.needsHuman() ?? null,
      watchers: this.media.watchers + this.remoteWatchers,
    };
  }

  /** The first reason given is the one that counts. */
  end(ending: Ending): void {
    const error = ending.error && {
      ...ending.error,
      message: redactAddresses(this.hire.vault.scrub(ending.error.message)),
    };
    this.ending ??= { ...ending, error };
    this.#abort.abort(sessionEnded());
  }

  report(event: EventBody): void {
    const concealed = this.computer?.control.conceal(event) ?? event;
    const scrubbed = clipEvent(redactEvent(this.hire.vault.scrubDeep(concealed)));
    this.log.append(scrubbed);
    if (scrubbed.kind === 'action') this.activity = scrubbed.summary;
    if (scrubbed.kind === 'action' || scrubbed.kind === 'control') this.touch();
    if (scrubbed.kind === 'control' && scrubbed.holder?.kind === 'person') this.hadPerson = true;
    if (scrubbed.kind === 'control') this.#noteAsking(scrubbed.needsHuman);
    if (this.log.size >= MAX_EVENTS || this.log.bytes >= MAX_LOG_MB * 2 ** 20) {
      const message = `A session logs at most ${MAX_EVENTS} events, and ${MAX_LOG_MB} MB.`;
      this.end({ cause: 'resource_limit', error: { code: 'too_large', message } });
    }
  }

  /** Ties the session to a connection: it stops once the last of them has let go. */
  bindToConnection(): () => void {
    this.#tethers++;
    clearTimeout(this.#untethered);
    return () => {
      if (--this.#tethers > 0 || this.ending) return;
      this.#untethered = setTimeout(() => this.end({ cause: 'stopped' }), TETHER_GRACE_MS).unref();
    };
  }

  noteModelDrives(): void {
    if (this.record.drivenBy !== 'model') this.update({ drivenBy: 'model' });
  }

  touch(): void {
    this.lastUsedAt = this.#deps.clock.now();
  }

  /** Changes the record at once, and stores it in the background. The ending stores all of it again. */
  update(changes: Partial<SessionRecord>): void {
    const { db, logger } = this.#deps;
    Object.assign(this.record, changes);
    this.#saving = this.#saving
      .then(() => updateRecord(db, this.record.id, changes))
      .catch((err) => logger.warn({ err, sessionId: this.record.id }, 'could not store a session'));
  }

  /** The first minute is paid, so the computer can be used and watched. */
  goLive(computer: Computer, meter: Meter): void {
    this.#meter = meter;
    this.touch();
    const { screen } = computer;
    this.update({ status: 'live', screen, startedAt: new Date(this.lastUsedAt), isolation: computer.isolation });
    this.report({ kind: 'lifecycle', status: 'live' });
    this.frames.attach(computer, screen);
    // After the hirer has been answered.
    if (this.record.recording === 'on') setImmediate(() => this.#startRecording());
    const { db, notary } = this.#deps;
    // The ending notes it again, so a failure here only makes it late.
    if (notary) queueAnchor(db, notary, this.record.id).catch(() => {});
  }

  #startRecording(): void {
    const { request, vault, room } = this.hire;
    // A room's settings were chosen before anyone knew of a secret, so they cannot have asked for this.
    const mayShowSecrets = request.record === true && !room;
    const stopForSecrets = (): void => {
      if (!mayShowSecrets && showsSecrets(this.hire))
        this.media.stopRecording('a desktop cannot mask the secrets that were added');
    };
    this.media.record(this.record.id, (why) =>
      this.report({ kind: 'log', topic: 'notice', message: `The recording stops here: ${why}.` }),
    );
    vault.onAdded(stopForSecrets);
    stopForSecrets();
  }

  #noteAsking(needsHuman: NeedsHuman | null): void {
    const { db, logger } = this.#deps;
    if (needsHuman && !this.#isAsking) {
      queueWebhook(db, this.record, 'session.needs_human', needsHuman).catch((err) =>
        logger.warn({ err }, 'could not queue a webhook'),
      );
    }
    this.#isAsking = needsHuman !== null;
  }

  /** Throws unless the session is live. */
  requireLive(): { control: Control; meter: Meter } {
    if (this.ending) throw sessionEnded();
    if (this.computer && this.#meter) return { control: this.computer.control, meter: this.#meter };
    throw new AgentComputerError('session_not_live', 'This session is not live yet: wait for its "live" event.');
  }
}

/** A result has its own rule, in `Work`. */
function redactEvent(event: EventBody): EventBody {
  return event.kind === 'log' && event.result ? event : redactAddressesDeep(event);
}

export function sessionEnded(): AgentComputerError {
  return new AgentComputerError(
    'session_ended',
    'This session has ended. Hire a new one; its receipt and files remain.',
  );
}
