import type { NewSession, Session } from '../auth/sessions.ts';
import type { KeyReused } from '../idempotency/records.ts';
import type { Page } from '../sales/pages.ts';
import type { Line, PricedCart } from '../storefront/carts/pricing.ts';
import type { Entry, Scored, ScoreRefusal, Standing } from '../storefront/leaderboards/leaderboards.ts';
import type { Like } from '../storefront/likes/likes.ts';
import type { Statistics, StatisticsQuery } from '../storefront/order-statistics.ts';
import type { Point } from '../storefront/stores/geo-index.ts';
import type { Nearby, Store } from '../storefront/stores/nearby-stores.ts';
import type { Visit, VisitorCount, VisitorQuery } from '../storefront/visitors/visitors.ts';
import { at, type CallOptions, type KeyedOptions, keyed, type PageQuery } from './requests.ts';
import type { Answer } from './results.ts';
import type { Send } from './transport.ts';

export type Cart = PricedCart['cart'];

type LineRefusal = 'unknown_variant' | 'cart_full';
type LikeCount = { productId: string; count: number };
type Liking = LikeCount & { liked: boolean };

export interface StorefrontCalls {
  sessions: {
    /** Needs the server key. */
    create(session: NewSession, options?: KeyedOptions): Answer<{ token: string; expiresAt: string }, KeyReused>;
    current(options?: CallOptions): Answer<Session, 'no_session'>;
    end(options?: CallOptions): Answer<undefined, 'no_session'>;
    endAll(options?: CallOptions): Answer<undefined>;
  };
  cart: {
    get(options?: CallOptions): Answer<Cart>;
    add(line: Line, options?: KeyedOptions): Answer<Cart, LineRefusal | KeyReused | 'quantity_too_large'>;
    /** A quantity of 0 removes the line. */
    set(line: Line, options?: CallOptions): Answer<Cart, LineRefusal>;
    clear(options?: CallOptions): Answer<undefined>;
  };
  likes: {
    add(productId: string, options?: CallOptions): Answer<Liking, 'unknown_product' | 'too_many_likes'>;
    remove(productId: string, options?: CallOptions): Answer<Liking>;
    list(query?: PageQuery & { ids?: string[] }, options?: CallOptions): Answer<Page<Like>>;
    counts(ids: string[], options?: CallOptions): Answer<Page<LikeCount>>;
  };
  leaderboards: {
    top(board: string, query?: PageQuery, options?: CallOptions): Answer<Page<Entry>>;
    standing(board: string, member: string, query?: { around?: number }, options?: CallOptions): Answer<Standing>;
    set(board: string, member: string, score: number, options?: CallOptions): Answer<Scored, ScoreRefusal>;
    add(board: string, member: string, delta: number, options?: KeyedOptions): Answer<Scored, ScoreRefusal>;
    remove(board: string, member: string, options?: CallOptions): Answer<undefined>;
  };
  stores: {
    get(id: string, options?: CallOptions): Answer<Store>;
    near(
      query: Point & { radiusMeters?: number; limit?: number },
      options?: CallOptions,
    ): Answer<Page<Nearby['items'][number]>>;
  };
  visitors: {
    record(visit: Omit<Visit, 'at'>, options?: CallOptions): Answer<undefined, 'unknown_product'>;
    count(query?: VisitorQuery, options?: CallOptions): Answer<VisitorCount, 'day_out_of_range'>;
  };
  config(module: string, options?: CallOptions): Answer<{ module: string; values: Record<string, unknown> }>;
  orderStatistics(query?: Partial<StatisticsQuery>, options?: CallOptions): Answer<Statistics>;
}

export function storefrontCalls(send: Send): StorefrontCalls {
  return {
    sessions: {
      create: (session, options) => send('POST', '/v1/sessions', keyed(session, options)),
      current: (options) => send('GET', '/v1/sessions/current', options),
      end: (options) => send('DELETE', '/v1/sessions/current', { ...options, endsCredential: true }),
      endAll: (options) => send('DELETE', '/v1/sessions', options),
    },
    cart: {
      get: (options) => send('GET', '/v1/cart', options),
      add: (line, options) => send('POST', '/v1/cart/lines', keyed(line, options)),
      set: ({ productId, variantId, quantity }, options) =>
        send('PUT', at`/v1/cart/lines/${productId}/${variantId}`, { ...options, body: { quantity } }),
      clear: (options) => send('DELETE', '/v1/cart', options),
    },
    likes: {
      add: (productId, options) => send('PUT', at`/v1/likes/${productId}`, options),
      remove: (productId, options) => send('DELETE', at`/v1/likes/${productId}`, options),
      list: (query, options) => send('GET', '/v1/likes', { ...options, query }),
      counts: (ids, options) => send('GET', '/v1/like-counts', { ...options, query: { ids } }),
    },
    leaderboards: {
      top: (board, query, options) => send('GET', at`/v1/leaderboards/${board}`, { ...options, query }),
      standing: (board, member, query, options) =>
        send('GET', at`/v1/leaderboards/${board}/members/${member}`, { ...options, query }),
      set: (board, member, score, options) =>
        send('PUT', at`/v1/leaderboards/${board}/members/${member}`, { ...options, body: { score } }),
      add: (board, member, delta, options) =>
        send('POST', at`/v1/leaderboards/${board}/members/${member}/add`, keyed({ delta }, options)),
      remove: (board, member, options) => send('DELETE', at`/v1/leaderboards/${board}/members/${member}`, options),
    },
    stores: {
      get: (id, options) => send('GET', at`/v1/stores/${id}`, options),
      near: (query, options) => send('GET', '/v1/stores', { ...options, query }),
    },
    visitors: {
      record: (body, options) => send('POST', '/v1/visits', { ...options, body }),
      count: (query, options) => send('GET', '/v1/visitors', { ...options, query }),
    },
    config: (module, options) => send('GET', at`/v1/config/${module}`, options),
    orderStatistics: (query, options) => send('GET', '/v1/order-statistics', { ...options, query }),
  };
}
