import type { Minted } from '../accounts/credentials.ts';
import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { deferred } from '../base/waiting.ts';
import type { SessionFiles } from '../files/session-files.ts';
import { redactAddresses, redactAddressesDeep } from '../guard/redact-addresses.ts';
import type { FrameFeed } from '../media/frame-feed.ts';
import { SessionMedia } from '../media/media.ts';
import type { Computer } from '../ports/computer.ts';
import type { Control } from '../ports/control.ts';
import type { Actor, NeedsHuman } from '../protocol/control.ts';
import { END_CAUSES, type Ending } from '../protocol/endings.ts';
import type { EventBody } from '../protocol/event.ts';
import type { SignedCheckpoint } from '../protocol/proofs.ts';
import { queueAnchor } from '../provenance/anchors.ts';
import { createCheckpointSigner } from '../provenance/checkpoints.ts';
import { clipEvent } from '../provenance/clip-event.ts';
import { EventLog } from '../provenance/event-log.ts';
import { BrainRunner } from './brain-runner.ts';
import type { Dependencies } from './dependencies.ts';
import { sessionEnded } from './errors.ts';
import type { Meter } from './meter.ts';
import { queueSessionNotice } from './notices/queue.ts';
import type { PreparedHire } from './prepare-hire.ts';
import { ProfileWatch } from './profile-watch.ts';
import { showsSecrets } from './recording.ts';
import { insertRecord, type SessionRecord, updateRecord } from './records.ts';
import { openStoredFiles } from './stored-files.ts';
import type { LiveState, Watchable } from './watchable.ts';

type Deps = Pick<
  Dependencies,
  | 'billing'
  | 'blobs'
  | 'clock'
  | 'credentials'
  | 'db'
  | 'issuer'
  | 'logger'
  | 'media'
  | 'nodeId'
  | 'notary'
  | 'signingKeys'
>;

const MAX_EVENTS = 100_000;
const MAX_LOG_MB = 64;
/** A client whose connection broke gets this long to make another. */
const TETHER_GRACE_MS = 10_000;

/** The state of a session that is open on this node. `hire.ts` moves it along. */
export class OpenSession implements Watchable {
  readonly record: SessionRecord;
  readonly hire: PreparedHire;
  readonly log: EventLog;
  readonly checkpoint: () => Promise<SignedCheckpoint>;
  readonly files: SessionFiles;
  readonly media: SessionMedia;
  readonly frames: FrameFeed;
  readonly brain: BrainRunner;
  /** Set if the session began with a saved login. */
  readonly profileWatch: ProfileWatch | undefined;
  /** Resolves when the hirer can be answered, with the first payment's settlement if there is one yet. */
  readonly answerable = deferred<string | undefined>();
  computer: Computer | undefined;
  /** The last step, in words. */
  activity = '';
  lastUsedAt = 0;
  hadPerson = false;
  /** The number of viewers who are connected to other nodes. */
  remoteWatchers = 0;
  ending: Ending | undefined;
  readonly #deps: Deps;
  readonly #abort = new AbortController();
  readonly #stored = deferred<unknown>();
  #saving = this.#stored.promise;
  #meter: Meter | undefined;
  #isLive = false;
  #heldBecause: string | undefined;
  #isAsking = false;
  #tethers = 0;
  #untethered: NodeJS.Timeout | undefined;

  constructor(deps: Deps, hire: PreparedHire, record: SessionRecord) {
    this.#deps = deps;
    this.hire = hire;
    this.record = record;
    this.log = new EventLog(deps.db, record.id, this.stored, deps.nodeId);
    this.checkpoint = createCheckpointSigner(deps.db, deps.signingKeys, { issuer: deps.issuer, sessionId: record.id });
    this.files = hire.files ?? openStoredFiles(deps, record);
    this.media = new SessionMedia(deps.media, deps.logger);
    this.frames = this.media.frames;
    this.brain = new BrainRunner(this);
    const { profile, request, vault } = hire;
    this.profileWatch =
      profile && request.profile && !request.guidedLogin
        ? new ProfileWatch(request.profile, profile.state, vault)
        : undefined;
    this.report({ kind: 'lifecycle', status: 'provisioning' });
  }

  /** Resolves once the record and its tokens are in the database. Events and updates wait for that. */
  get stored(): Promise<unknown> {
    return this.#stored.promise;
  }

  /** Aborts when the session begins to end. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get state(): LiveState {
    const control = this.computer?.control;
    return {
      control: control?.state() ?? { holder: null, waiting: [] },
      needsHuman: this.#askToSignIn() ?? control?.needsHuman() ?? null,
      watchers: this.media.watchers + this.remoteWatchers,
      heldBecause: this.ending ? undefined : this.#heldBecause,
    };
  }

  store(tokens: Minted[]): void {
    this.#stored.resolve(
      Promise.all([insertRecord(this.#deps.db, this.record), this.#deps.credentials.save(...tokens)]),
    );
  }

  /** Logs the computer's events, and ends the session if the computer dies. */
  attach(computer: Computer): void {
    this.computer = computer;
    computer.onEvent((event) => this.report(event));
    computer.onEvent((event) => this.profileWatch?.noteEvent(event));
    computer.ended.then((end) => {
      if (end.reason === 'closed') return;
      const cause = end.reason !== 'lost' ? end.reason : end.fromInside ? 'computer_broken' : 'computer_lost';
      this.end({ cause, error: { code: END_CAUSES[cause].reason, message: end.message } });
    });
  }

  /** Begins to end the session. The first reason given is the one that counts. */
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
    if (scrubbed.kind === 'payment' && ['delayed', 'unknown'].includes(scrubbed.state))
      this.#heldBecause = scrubbed.message;
    if (scrubbed.kind === 'payment' && ['settled', 'credit'].includes(scrubbed.state)) this.#heldBecause = undefined;
    if (scrubbed.kind === 'action') this.activity = scrubbed.summary;
    if (scrubbed.kind === 'action' || scrubbed.kind === 'control') this.touch();
    if (scrubbed.kind === 'control' && scrubbed.holder?.kind === 'person') this.hadPerson = true;
    if (scrubbed.kind === 'control') this.#noteAsking(scrubbed.needsHuman);
    if (this.log.size >= MAX_EVENTS || this.log.bytes >= MAX_LOG_MB * 2 ** 20) {
      const message = `A session logs at most ${MAX_EVENTS} events, and ${MAX_LOG_MB} MB.`;
      this.end({ cause: 'resource_limit', error: { code: 'too_large', message } });
    }
  }

  /** Ties the session to a connection. The session stops soon after the last such connection has closed. */
  bindToConnection(closed: AbortSignal): void {
    this.#tethers++;
    clearTimeout(this.#untethered);
    const untie = (): void => {
      if (--this.#tethers > 0 || this.ending) return;
      this.#untethered = setTimeout(() => this.end({ cause: 'stopped' }), TETHER_GRACE_MS).unref();
    };
    if (closed.aborted) untie();
    else closed.addEventListener('abort', untie);
  }

  noteModelDrives(): void {
    if (this.record.drivenBy !== 'model') this.update({ drivenBy: 'model' });
  }

  /**
   * Leaves unbilled a wait for the operator's model, and returns whether it did. It does not while anyone but the
   * waiting brain has the use of the computer.
   */
  excuseWait(from: number, until: number, isWaiter: (holder: Actor) => boolean): boolean {
    const { holder } = this.state.control;
    if (!this.#meter || !this.#isLive || this.ending || (holder && !isWaiter(holder))) return false;
    this.update({ paidUntil: new Date(this.#meter.excuse(from, until)) });
    return true;
  }

  countUnservedMinutes(): number {
    return this.#meter?.countUnservedMinutes() ?? 0;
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

  attachMeter(meter: Meter): void {
    this.#meter = meter;
  }

  /** The first minute is paid, so the computer can be used and watched. */
  goLive(computer: Computer): void {
    this.#isLive = true;
    this.touch();
    const { screen } = computer;
    this.update({ status: 'live', screen, startedAt: new Date(this.lastUsedAt), isolation: computer.isolation });
    this.report({ kind: 'lifecycle', status: 'live' });
    this.frames.attach(computer, screen);
    // The encoder starts after the hirer has been answered.
    if (this.record.recording === 'on') setImmediate(() => this.#startRecording());
    const { db, notary } = this.#deps;
    // The ending queues this anchor again, so a failure here only makes it late.
    if (notary) queueAnchor(db, notary, this.record.id).catch(ignoreError('queueing an anchor'));
  }

  #startRecording(): void {
    const stopForSecrets = (): void => {
      if (!this.hire.recordsSecrets && showsSecrets(this.hire))
        this.media.stopRecording('a desktop cannot mask the secrets that were added');
    };
    this.media.record(this.record.id, (why) =>
      this.report({ kind: 'log', topic: 'notice', message: `The recording stops here: ${why}.` }),
    );
    this.hire.vault.onAdded(stopForSecrets);
    stopForSecrets();
  }

  /** A guided login needs its person from start to end, whoever has control. */
  #askToSignIn(): NeedsHuman | undefined {
    const { guidedLogin, profile } = this.hire.request;
    if (!guidedLogin || !this.#isLive || this.ending) return undefined;
    return { reason: `Sign in, then save the login as profile "${profile}".`, profile };
  }

  #noteAsking(needsHuman: NeedsHuman | null): void {
    const { db, logger } = this.#deps;
    if (needsHuman && !this.#isAsking) {
      const data = { sessionId: this.record.id, ...needsHuman };
      queueSessionNotice(db, this.record, { type: 'session.needs_human', data }).catch((err) =>
        logger.warn({ err }, 'could not queue a webhook'),
      );
    }
    this.#isAsking = needsHuman !== null;
  }

  /** Throws unless the session is live. */
  requireLive(): { control: Control } {
    if (this.ending) throw sessionEnded();
    if (this.computer && this.#isLive) return { control: this.computer.control };
    throw notLiveYet();
  }

  /** A session takes payments from when its first minute is due, since that minute's own may have to be replaced. */
  requireMeter(): Meter {
    if (this.ending) throw sessionEnded();
    if (this.#meter) return this.#meter;
    throw notLiveYet();
  }

  /** Changes the hirer's cap, from the next minute on. Null is no cap. */
  async setCap(maxSpendUsd: string | null): Promise<void> {
    await this.#deps.billing.setCap(this.record.id, maxSpendUsd);
    if (this.ending) return;
    this.update({ maxSpendUsd });
    const message = maxSpendUsd === null ? 'The spending cap is removed.' : `The spending cap is now $${maxSpendUsd}.`;
    this.report({ kind: 'log', topic: 'notice', message });
  }
}

function notLiveYet(): AgentComputerError {
  return new AgentComputerError('session_not_live', 'This session is not live yet: wait for its "live" event.');
}

/** A result is left alone here, because `BrainRunner` has redacted it by its own rule. */
function redactEvent(event: EventBody): EventBody {
  return event.kind === 'log' && event.result ? event : redactAddressesDeep(event);
}
