import type { Context, Next } from 'hono';
import { isOutage } from '../../shared/runtime/fault.ts';
import { CACHE_STATUS } from '../http/cached-reads.ts';
import { capture, type Outcome, toResponse, UNSHAREABLE } from './shared-reply.ts';

const CONDITIONS = ['If-None-Match', 'If-Modified-Since'];

class RouteFailed extends Error {}

/** The route behind `cached`, for one request. It runs once at most. */
export class Origin {
  /** It has run to its end, and not failed. */
  hasAnswered = false;
  readonly tags: string[];
  readonly #c: Context;
  readonly #next: Next;
  readonly #url: URL;
  #running: Promise<void> | undefined;
  #outcome: Outcome;
  /** What earlier middleware had set, which belongs to this request alone. */
  #outerHeaders: Headers | undefined;

  constructor(c: Context, next: Next, url: URL, tags: string[]) {
    this.tags = tags;
    this.#c = c;
    this.#next = next;
    this.#url = url;
  }

  /** A 5xx, or a run that took too long. */
  static isFailure(error: unknown): boolean {
    return error instanceof RouteFailed || isOutage(error);
  }

  get hasRun(): boolean {
    return this.#running !== undefined;
  }

  /** Throws for a 5xx, so that a stale copy can stand in. */
  async load(): Promise<Outcome> {
    await this.#run();
    if (this.#c.res.status >= 500) throw new RouteFailed(`A cached route answered ${this.#c.res.status}.`);
    this.#outcome = await capture(this.#c, this.#outerHeaders as Headers);
    this.hasAnswered = true;
    return this.#outcome;
  }

  /** Leaves the route's own reply as this request's. */
  async answer(): Promise<void> {
    await this.#run();
    if (typeof this.#outcome === 'object') this.replace(toResponse(this.#outcome, this.#c, CACHE_STATUS.database));
    else this.#c.header('Cache-Status', CACHE_STATUS.database, { append: true });
  }

  /** Makes it this request's reply, with the headers that earlier middleware has set. */
  replace(response: Response): void {
    for (const [name, value] of this.#outerHeaders ?? this.#c.res.headers) {
      if (!response.headers.has(name) || name === 'set-cookie') response.headers.append(name, value);
    }
    // Hono would otherwise copy the old reply's headers into the new one.
    this.#c.res = undefined;
    this.#c.res = response;
  }

  #run(): Promise<void> {
    this.#running ??= this.#runAsShared();
    return this.#running;
  }

  /** The route sees only what is in the key, and no condition, so that its reply suits everyone with that key. */
  async #runAsShared(): Promise<void> {
    const { req } = this.#c;
    const { raw } = req;
    this.#outerHeaders = new Headers(this.#c.res.headers);
    // Hono would let these overwrite the route's own, and so make a private reply look public.
    for (const name of ['Cache-Control', 'Vary']) this.#c.header(name, undefined);
    if (raw.url !== this.#url.href || CONDITIONS.some((name) => raw.headers.has(name))) {
      req.raw = new Request(this.#url, raw);
      for (const name of CONDITIONS) req.raw.headers.delete(name);
    }
    try {
      await this.#next();
    } finally {
      req.raw = raw;
      this.#restore(this.#outerHeaders);
    }
  }

  /** Earlier middleware can give the route's reply a default, or narrow who shares it, but never widen that. */
  #restore(outer: Headers): void {
    const [control, vary] = [outer.get('Cache-Control'), outer.get('Vary')];
    if (control !== null && (UNSHAREABLE.test(control) || !this.#c.res.headers.has('Cache-Control'))) {
      this.#c.header('Cache-Control', control, { append: true });
    }
    if (vary !== null) this.#c.header('Vary', vary, { append: true });
  }
}
