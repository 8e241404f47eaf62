import type { Tier } from '../../../shared/cache/cache.ts';
import { CACHE_STATUS, POLLED, REVALIDATE } from '../../http/cached-reads.ts';
import type { Caller } from '../../http/callers.ts';
import type { HeaderFields } from '../../http/reply.ts';

export const UNKNOWN_PRODUCT = { unknown_product: [404, 'The catalogue has no such active product.'] } as const;

/** Lets a CDN answer the crowd for a second. What a key was shown stays `no-store`. */
export function publicCaching(caller: Caller): HeaderFields | undefined {
  return caller.role === 'public' ? POLLED : undefined;
}

/** For a reply that is as fresh as the cache, which a CDN would spoil. */
export function cachedHeaders(caller: Caller, tier: Tier): HeaderFields {
  return { 'Cache-Control': caller.role === 'public' ? REVALIDATE : 'no-store', 'Cache-Status': CACHE_STATUS[tier] };
}
