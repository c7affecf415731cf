import type { MiddlewareHandler } from 'hono';
import { routePath } from 'hono/route';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Logger } from '../../base/logger.ts';
import type { EndedStatus, JobMetrics } from '../../jobs/schedules/records.ts';
import { EndReason, Outcome } from '../../protocol/session.ts';
import type { SessionMetrics } from '../../sessions/dependencies.ts';

const PREFIX = 'agent_computer_';
const BUCKETS_S = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

/** This node's own counts, for Prometheus. No label holds an id, so their number is bounded. */
export class Metrics implements SessionMetrics, JobMetrics {
  readonly #registry = new Registry();
  readonly #minutes = new Counter(this.#named('minutes_billed_total', 'Minutes begun here, free ones included'));
  readonly #ended = new Counter({
    ...this.#named('sessions_ended_total', 'Sessions whose receipts this node signed'),
    labelNames: ['reason'],
  });
  readonly #outcomes = new Counter({
    ...this.#named('session_outcomes_total', 'The same sessions, by whether their work was done'),
    labelNames: ['outcome'],
  });
  readonly #runs = new Counter({ ...this.#named('job_runs_total', 'Runs of jobs that ended'), labelNames: ['status'] });
  readonly #pauses = new Counter(this.#named('jobs_paused_total', 'Jobs that the server paused'));
  readonly #rejections = new Counter(this.#named('stray_rejections_total', 'Promises rejected with no handler'));
  readonly #requests = new Histogram({
    ...this.#named('request_duration_seconds', 'Time until an answer began'),
    labelNames: ['method', 'route', 'status'],
    buckets: BUCKETS_S,
  });
  #hasProcessMetrics = false;

  constructor() {
    // A rate needs the zero before the first one.
    for (const reason of EndReason.options) this.#ended.inc({ reason }, 0);
    for (const outcome of Outcome.options) this.#outcomes.inc({ outcome }, 0);
    for (const status of ['succeeded', 'failed', 'stopped', 'missed']) this.#runs.inc({ status }, 0);
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  minuteBilled(): void {
    this.#minutes.inc();
  }

  sessionEnded(reason: EndReason, outcome: Outcome): void {
    this.#ended.inc({ reason });
    this.#outcomes.inc({ outcome });
  }

  runEnded(status: EndedStatus, count: number): void {
    this.#runs.inc({ status }, count);
  }

  jobPaused(): void {
    this.#pauses.inc();
  }

  strayRejection(): void {
    this.#rejections.inc();
  }

  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ ...this.#named(name, help), collect: () => gauge.set(read()) });
  }

  /** A gauge with one value for each set of labels that `read` returns. */
  labelledGauge(
    name: string,
    help: string,
    labelNames: string[],
    read: () => [Record<string, string>, number][],
  ): void {
    function collect(): void {
      gauge.reset();
      for (const [labels, value] of read()) gauge.set(labels, value);
    }
    const gauge: Gauge = new Gauge({ ...this.#named(name, help), labelNames, collect });
  }

  /** Times and logs each request by its route, never by its URL, which may hold a token. */
  observer(logger: Logger): MiddlewareHandler {
    return async (c, next) => {
      const stop = this.#requests.startTimer();
      await next();
      const labels = { method: c.req.method, route: routePath(c), status: c.res.status };
      const ms = Math.round(stop(labels) * 1000);
      const [, sessionId] = /^\/api\/sessions\/(ses_[0-9a-f]+)/.exec(c.req.path) ?? [];
      logger.debug({ ...labels, ms, sessionId }, 'request');
    };
  }

  text(): Promise<string> {
    // They keep a timer running, so a server that nobody scrapes goes without.
    if (!this.#hasProcessMetrics) collectDefaultMetrics({ register: this.#registry });
    this.#hasProcessMetrics = true;
    return this.#registry.metrics();
  }

  #named(name: string, help: string) {
    return { name: PREFIX + name, help, registers: [this.#registry] };
  }
}
