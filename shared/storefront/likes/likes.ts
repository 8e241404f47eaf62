import * as z from 'zod';
import { type Shopper, type ShopperScripts, shopperScript } from '../../auth/shopper-scripts.ts';
import type { Redis } from '../../redis/redis.ts';
import { Id, Instant } from '../../runtime/fields.ts';
import { type Page, toPage } from '../../runtime/pages.ts';
import command from '../command.lua';
import { boardKey, boardSlot, MOST_LIKED, negated } from '../leaderboards/boards.ts';
import tally from '../leaderboards/tally.lua';
import { pairsOf } from '../pairs.ts';
import change from './change.lua';

export const MAX_LIKES_PER_SHOPPER = 5000;

const CHANGE = shopperScript<number | 'too_many_likes'>(tally, change);
const COMMAND = shopperScript<(string | null)[]>(command);

export const Like = z.object({ productId: Id, likedAt: Instant });
export type Like = z.output<typeof Like>;

/** Who likes what. The counts are the most-liked board. All of it lives only in Redis. */
export class Likes {
  readonly #redis: Redis;
  readonly #scripts: ShopperScripts;

  constructor(redis: Redis, scripts: ShopperScripts) {
    this.#scripts = scripts;
    this.#redis = redis;
  }

  /** Resolves to the product's count. The caller makes sure that the product exists. */
  like(shopper: Shopper, productId: string): Promise<number | 'too_many_likes'> {
    return this.#scripts.run(shopper, CHANGE, this.#keysToChange(shopper), ['like', productId, MAX_LIKES_PER_SHOPPER]);
  }

  /** Resolves to the product's count. */
  unlike(shopper: Shopper, productId: string): Promise<number> {
    return this.#scripts.run(shopper, CHANGE, this.#keysToChange(shopper), ['unlike', productId]) as Promise<number>;
  }

  /** One command, which a replica may answer. */
  async counts(productIds: string[]): Promise<{ productId: string; count: number }[]> {
    if (productIds.length === 0) return [];
    const board = boardKey(this.#redis, MOST_LIKED);
    const scores = await this.#redis.command<(string | null)[]>('ZMSCORE', [board, ...productIds]);
    return productIds.map((productId, index) => ({ productId, count: negated(scores[index] ?? null) }));
  }

  /** Newest first. The cursor is a like's time, so new likes do not shift the later pages. */
  async page(shopper: Shopper, limit: number, cursor = '+inf'): Promise<Page<Like>> {
    const range = [`(${cursor}`, '-inf', 'WITHSCORES', 'LIMIT', 0, limit + 1];
    const reply = await this.#scripts.run(shopper, COMMAND, [this.#keyOf(shopper)], ['ZREVRANGEBYSCORE', ...range]);
    const rows = pairsOf(reply as string[]).map(([id, timeUs]) => ({
      item: likeOf(id, timeUs),
      cursor: String(Number(timeUs)),
    }));
    return toPage(rows, limit);
  }

  /** Those of the products that the shopper likes, in the order given. */
  async among(shopper: Shopper, productIds: string[]): Promise<Page<Like>> {
    if (productIds.length === 0) return { items: [], nextCursor: null };
    const times = await this.#scripts.run(shopper, COMMAND, [this.#keyOf(shopper)], ['ZMSCORE', ...productIds]);
    const items = productIds.flatMap((productId, index) => (times[index] ? [likeOf(productId, times[index])] : []));
    return { items, nextCursor: null };
  }

  #keysToChange(shopper: Shopper): string[] {
    return [this.#keyOf(shopper), boardKey(this.#redis, MOST_LIKED)];
  }

  #keyOf({ id }: Shopper): string {
    return likesKey(this.#redis, id);
  }
}

/** In the board's slot, since a like and its count change together. */
export function likesKey(redis: Redis, shopperId: string): string {
  return boardSlot(redis, MOST_LIKED).key('storefront', 'likes', shopperId);
}

function likeOf(productId: string, timeUs: string): Like {
  return { productId, likedAt: new Date(Number(timeUs) / 1000).toISOString() };
}
