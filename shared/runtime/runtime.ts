import { defaultHost } from '#host';
import { Fault, messageOf } from './fault.ts';
import type { Host } from './hosts/host.ts';
import { Metrics } from './metrics.ts';
import type { Settings } from './settings.ts';
import { within } from './time.ts';

export type { Host };

/** Runs a call to a store in a span. The attributes hold no keys or values, which may be a shopper's. */
export type TraceCall = <T>(
  name: string,
  attributes: Record<string, string | number>,
  call: () => Promise<T>,
) => Promise<T>;

/** One instance's settings, clock, log, counters and background work. */
export class Runtime {
  readonly settings: Settings;
  readonly metrics = new Metrics();
  /** Milliseconds since 1970, on this instance's own clock. */
  readonly now: () => number;
  readonly closesSockets: boolean;
  readonly freezes: boolean;
  /** Set by the first admin write. Within one, it gives the comment that marks a statement for the audit log. */
  auditComment?: () => string | undefined;
  /** Set by the first request that is traced. */
  traceCall?: TraceCall;
  readonly #host: Host;

  constructor(settings: Settings, host: Host = {}) {
    this.settings = settings;
    this.now = host.now ?? Date.now;
    const usual = defaultHost();
    this.closesSockets = host.closesSockets ?? usual.closesSockets ?? false;
    this.freezes = host.freezes ?? usual.freezes ?? false;
    this.#host = host.waitUntil ? host : { ...usual, ...host };
  }

  /** Wraps a library's public call, so that on Lambda its background work ends before it does. */
  complete<T>(call: () => Promise<T>): Promise<T> {
    return this.#host.complete ? this.#host.complete(call) : call();
  }

  /** Runs work that nobody waits for, and logs its failure. */
  defer(what: string, work: Promise<unknown>): void {
    this.share(work.catch((error: unknown) => this.logFault(error, { during: what })));
  }

  /** Keeps work alive for those who await it, even if the request that started it ends first. */
  share<T>(work: Promise<T>): Promise<T> {
    const settled = work.catch(() => {});
    this.#host.waitUntil?.(settled);
    return work;
  }

  /**
   * Waits for work that another request may have started. Workers kills a request that does so with no timer of its
   * own, and warns in the log if the work ends after the request has.
   */
  join<T>(work: Promise<T>, timeoutMs: number, what: string): Promise<T> {
    return this.share(within(work, timeoutMs, what));
  }

  log(event: string, fields: Record<string, unknown>): void {
    const line = JSON.stringify({ time: new Date(this.now()).toISOString(), event, ...fields });
    (this.#host.writeLog ?? console.error)(line);
  }

  logFault(error: unknown, fields: Record<string, unknown>): void {
    const expected = error instanceof Fault;
    const code = expected ? error.code : 'internal_error';
    const stack = !expected && error instanceof Error ? error.stack : undefined;
    this.metrics.add(`faults{code="${code}"}`);
    this.log('fault', { code, message: messageOf(error), ...fields, stack });
  }
}
