import type { Context, MiddlewareHandler, Next } from 'hono';
import { matchedRoutes } from 'hono/route';
import type { Read } from '../../shared/cache/cache.ts';
import { type EntryOptions, entryTerms, type KeyValueCache } from '../../shared/cache/create-cache.ts';
import { isKey } from '../../shared/cache/names.ts';
import { Fault, isOutage } from '../../shared/runtime/fault.ts';
import { CACHE_STATUS, skipsMemory } from '../http/cached-reads.ts';
import { loadBudget } from './load-budget.ts';
import { Origin, RouteFailed } from './origin.ts';
import { fits, type Page, reply, toResponse } from './page.ts';
import { isInconclusive, isPage, PageStore, type Pass, type Wanted } from './page-store.ts';
import { type Address, addressOf, isPersonal, type Sharing } from './shared-request.ts';
import { variantOf } from './variants.ts';

const NO_STORE = /\b(no-store|private)\b/i;
const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS', 'TRACE', 'QUERY'];

/** Of two on one route, the outer would wait for its own load, and ignore the inner's tags and `isPersonal`. */
const requestsSeen = new WeakSet<Context>();

export interface CachedOptions extends EntryOptions, Sharing {
  /** `product:red-mug` is invalidated by a write to that row of a table that is attached as `product`. */
  tags?: string[] | ((c: Context) => string[]);
  /** How often a second one sender may run the route for a query or variant that is not cached: 50. Past that, 429. */
  variantLoadsPerSecond?: number;
}

/** Puts a shared HTTP cache in front of the routes that follow it. */
export function cached(cache: KeyValueCache, options: CachedOptions = {}): MiddlewareHandler {
  const { runtime } = cache;
  const terms = entryTerms(cache.values.policy.name, options);
  const pages = new PageStore(cache, terms);
  const spendLoad = loadBudget(runtime, options.variantLoadsPerSecond);

  function remembered(c: Context, { key }: Address): Page | undefined {
    const first = pages.peek(key);
    if (first === undefined || first.variant === '') return first;
    const variant = variantOf(first.varies, { headers: c.req.raw.headers, variable: c.get });
    const page = variant === first.variant ? first : pages.peek(key, variant);
    return page?.variant === variant ? page : undefined;
  }

  /** Undefined if the load failed, and no copy can stand in. It moves `wanted` on to the request's own variant. */
  async function find(
    c: Context,
    origin: Origin,
    wanted: Wanted,
    isVariant: boolean,
  ): Promise<Read<unknown> | undefined> {
    const { caller } = origin;
    const skipMemory = skipsMemory(c.req.header('Cache-Control'));
    const admit = (): void => spendLoad(c, isVariant);
    const load = async (old?: Page): Promise<Page | Pass> =>
      (await origin.load({ previous: old && fits(old, caller) ? old : undefined })) ?? {
        isInconclusive: origin.isInconclusive,
      };
    // A HEAD stores nothing, since middleware may mark only the reply to a GET as private.
    const isHead = c.req.method === 'HEAD';
    const reading = isHead ? pages.find(wanted, skipMemory) : pages.read(wanted, { skipMemory, admit, load });
    const found = await reading.catch((error: unknown) => {
      if (!(origin.hasRun || error instanceof RouteFailed || isOutage(error))) throw error;
      return undefined;
    });
    if (isHead && found?.value === undefined) admit();
    // A route cannot run after its reply has gone, so the one request that refreshes an expired page waits for it.
    await found?.refresh?.catch(() => {});
    if (origin.hasRun || wanted.variant !== '' || !isPage(found?.value) || fits(found.value, caller)) return found;
    wanted.variant = variantOf(found.value.varies, caller);
    return find(c, origin, wanted, true);
  }

  async function serve(c: Context, next: Next, address: Address, tags: string[]): Promise<void> {
    const origin = new Origin(c, next, address, terms, runtime.now);
    const wanted = { key: address.key, variant: '', tags };
    const { raw } = c.req;
    let storing: Promise<unknown> = runtime.share(find(c, origin, wanted, address.isVariant));
    const found = (await Promise.race([storing, origin.answered])) as Read<unknown> | undefined;
    const entry = found?.value;

    if (found && isPage(entry) && fits(entry, origin.caller)) {
      const isStandIn = origin.hasRun || found.tier === 'stale';
      // A request that shared another's run of the route has been answered from memory.
      const tier = isStandIn ? 'stale' : found.tier === 'database' ? 'memory' : found.tier;
      if (!isStandIn || runtime.now() < entry.storedAt + entry.onErrorMs) {
        return reply(c, toResponse(entry, raw, CACHE_STATUS[tier], runtime.now()), address, origin.outerHeaders);
      }
    }
    if (!origin.hasRun) {
      const running: Promise<unknown> = isInconclusive(entry)
        ? pages.replace(wanted, entry, () => origin.load({ isAlone: true }))
        : origin.load({ isAlone: true, isUnstored: true });
      storing = runtime.share(running).catch(() => {});
      await Promise.race([storing, origin.answered]);
    }
    await origin.answer(storing, runtime.freezes);
  }

  /** A write that succeeds ends the pages of its own address, and of those that its reply names. */
  async function bypass(c: Context, next: Next): Promise<void> {
    const { method, url, headers } = c.req.raw;
    await next();
    c.header('Cache-Status', 'breakwater; fwd=bypass', { append: true });
    if (SAFE_METHODS.includes(method) || c.res.status >= 400) return;
    const keys = [url, c.res.headers.get('Location'), c.res.headers.get('Content-Location')]
      .flatMap((named) => (named !== null && URL.canParse(named, url) ? new URL(named, url) : []))
      .filter(({ host }) => host === new URL(url).host)
      .map(({ pathname, search }) => addressOf(new URL(url).origin + pathname + search, headers, options).key);
    await pages.invalidate(keys).catch((error) => runtime.logFault(error, { during: 'invalidating a page' }));
  }

  const middleware: MiddlewareHandler = async (c, next) => {
    if (requestsSeen.has(c)) throw new Fault('misconfigured', 'This route is behind cached() twice. Keep one.');
    const { raw } = c.req;
    const control = raw.headers.get('cache-control') ?? '';
    const isShared =
      (raw.method === 'GET' || raw.method === 'HEAD') && !NO_STORE.test(control) && !isPersonal(c, options);
    const address = isShared ? addressOf(raw.url, raw.headers, options) : undefined;
    const page = address && !skipsMemory(control) ? remembered(c, address) : undefined;
    if (address && page) {
      const response = toResponse(page, raw, CACHE_STATUS.memory, runtime.now());
      // With nothing before it there are no headers to keep, and asking for them would cost more than the hit.
      const isWhole = page.status < 300 && matchedRoutes(c)[0]?.handler === middleware;
      return isWhole ? response : reply(c, response, address, c.res.headers);
    }
    requestsSeen.add(c);
    const tags = address && (typeof options.tags === 'function' ? options.tags(c) : (options.tags ?? []));
    // A tag is often made of the path, which anyone can fill with what no tag may hold.
    return address && tags?.every(isKey) ? serve(c, next, address, tags) : bypass(c, next);
  };
  return middleware;
}
