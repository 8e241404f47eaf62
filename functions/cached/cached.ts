import type { Context, MiddlewareHandler } from 'hono';
import { type EntryOptions, entryTerms, type KeyValueCache } from '../../shared/cache/create-cache.ts';
import { isKey, type Lifetime, withJitter } from '../../shared/cache/options.ts';
import type { Read } from '../../shared/cache/reads.ts';
import { Fault } from '../../shared/runtime/fault.ts';
import { hexDigest } from '../../shared/runtime/text.ts';
import { CACHE_STATUS, skipsMemory } from '../http/cached-reads.ts';
import { Origin } from './origin.ts';
import { fits, type Outcome, type SharedReply, toResponse, variantOf } from './shared-reply.ts';
import { VariantBudget } from './variant-budget.ts';

const TRACKING = /^(utm_\w+|gclid|gbraid|wbraid|fbclid|msclkid|ttclid)$/;
const MAX_KEY_LENGTH = 1000;
// Requests for a route that has just given a personal reply do not queue up behind one another.
const UNSHAREABLE_MS = 5000;

/** Of two on one route, the outer would wait for its own load, and ignore the inner's tags and `isPersonal`. */
const requestsSeen = new WeakSet<Context>();

export interface CachedOptions extends EntryOptions {
  /** Up to 8. `product:red-mug` is invalidated by a write to that row of a table that is attached as `product`. */
  tags?: string[] | ((c: Context) => string[]);
  /** The query parameters that the route reads. The others are hidden from it. By default all but the ad trackers'. */
  query?: string[];
  /** How often one instance runs the route for a query or `Vary` that is not cached: 50 a second. Past that, 429. */
  variantLoadsPerSecond?: number;
  /** Such a request goes straight to the route. So does one with an `Authorization` or a `Cookie`. */
  isPersonal?: (c: Context) => boolean;
  /** For a route whose reply depends on no cookie: a `Cookie` does not make a request personal. */
  ignoreCookies?: boolean;
}

/** Puts a cache in front of the GET routes that follow it. */
export function cached(cache: KeyValueCache, options: CachedOptions = {}): MiddlewareHandler {
  const { tags = [], query, isPersonal, ignoreCookies } = options;
  const { ttlMs, staleMs, staleIfErrorMs } = entryTerms(cache.values.policy.name, options);
  const ownReplyHeaders = ['Authorization', 'Range', 'Upgrade', ...(ignoreCookies ? [] : ['Cookie'])];
  const budget = new VariantBudget(options.variantLoadsPerSecond);

  function lifetime(outcome: Outcome): Lifetime {
    if (outcome === undefined) return { freshMs: 0, staleMs: 0 };
    if (outcome === 'unshareable') return { freshMs: Math.min(ttlMs, UNSHAREABLE_MS), staleMs: 0 };
    if (outcome.freshMs === undefined) return { freshMs: withJitter(ttlMs), staleMs };
    return { freshMs: withJitter(Math.min(ttlMs, outcome.freshMs)), staleMs: 0 };
  }

  async function read(c: Context, origin: Origin, text: string, isVariant: boolean): Promise<Read<Outcome>> {
    const key = text.length > MAX_KEY_LENGTH ? await hexDigest('SHA-256', text) : text;
    const inline = {
      load: () => origin.load(),
      tags: origin.tags,
      lifetime,
      staleIfErrorMs,
    };
    const asking = { skipMemory: skipsMemory(c.req.header('Cache-Control')), meter: isVariant ? budget : undefined };
    const found = (await cache.values.readWith(key, inline, asking)) as Read<Outcome>;
    // A route cannot run after its reply has gone, so the one request that refreshes an expired reply waits for it.
    await found.refresh?.catch(() => {});
    return found;
  }

  async function find(c: Context, origin: Origin, url: URL): Promise<Read<Outcome>> {
    // Behind a proxy, many hosts can arrive under one.
    const forwardedHost = c.req.header('X-Forwarded-Host');
    const key = forwardedHost === undefined ? url.href : `${url.href} ${JSON.stringify(forwardedHost)}`;
    const first = await read(c, origin, key, url.search !== '');
    const { value } = first;
    if (origin.hasRun || typeof value !== 'object' || fits(value, c)) return first;
    return read(c, origin, `${key} ${JSON.stringify(variantOf(Object.keys(value.variant), c))}`, true);
  }

  return async (c, next) => {
    if (requestsSeen.has(c)) throw new Fault('misconfigured', 'This route is behind cached() twice. Keep one.');
    requestsSeen.add(c);
    const ownTags = typeof tags === 'function' ? tags(c) : tags;
    // A tag is often made of the path, which anyone can fill with what no tag may hold.
    if (c.req.method !== 'GET' || isPersonal?.(c) || wantsOwnReply(c, ownReplyHeaders) || !ownTags.every(isKey)) {
      await next();
      return c.header('Cache-Status', 'breakwater; fwd=bypass', { append: true });
    }
    const url = canonicalUrl(c.req.url, query);
    const origin = new Origin(c, next, url, ownTags);
    const found = await find(c, origin, url).catch((error: unknown) => {
      // If another request's run of the route failed, this one tries for itself.
      if (!origin.hasRun && !Origin.isFailure(error)) throw error;
    });
    const copy: SharedReply | undefined =
      typeof found?.value === 'object' && fits(found.value, c) ? found.value : undefined;
    if (found === undefined || copy === undefined || origin.hasAnswered) return origin.answer();
    // A request that shared another's run of the route has been answered from memory.
    const tier = origin.hasRun ? 'stale' : found.tier === 'database' ? 'memory' : found.tier;
    origin.replace(toResponse(copy, c, CACHE_STATUS[tier]));
  };
}

function wantsOwnReply(c: Context, headers: string[]): boolean {
  if (headers.some((name) => c.req.header(name) !== undefined)) return true;
  return /\b(no-store|private)\b/i.test(c.req.header('Cache-Control') ?? '');
}

function canonicalUrl(href: string, names: string[] | undefined): URL {
  const url = new URL(href);
  url.hash = '';
  if (url.search === '') return url;
  const kept = new URLSearchParams(
    [...url.searchParams].filter(([name]) => names?.includes(name) ?? !TRACKING.test(name)),
  );
  kept.sort();
  url.search = kept.toString();
  return url;
}
