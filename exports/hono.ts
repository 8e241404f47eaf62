// `breakwater/hono`: the cache as middleware, for your own routes.
export { type CachedOptions, cached } from '../functions/cached/cached.ts';
