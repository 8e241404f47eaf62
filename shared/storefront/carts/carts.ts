import { type Shopper, type ShopperScripts, shopperScript } from '../../auth/shopper-scripts.ts';
import { shopperSlot } from '../../auth/shopper-slot.ts';
import type { ReadOptions } from '../../cache/cache.ts';
import type { ProductBatches } from '../../catalog/product-batches.ts';
import once from '../../idempotency/once.lua';
import { type Accepted, type KeyReused, recordFor } from '../../idempotency/records.ts';
import type { Redis } from '../../redis/redis.ts';
import command from '../command.lua';
import { pairsOf } from '../pairs.ts';
import { type Line, MAX_QUANTITY } from './cart-schema.ts';
import change from './change.lua';
import { isInCatalog, type PricedCart, priceLines } from './pricing.ts';

export const MAX_LINES = 250;
const LIFE_SECONDS = 7 * 86_400;

type CartRefusal = 'unknown_variant' | 'cart_full' | 'quantity_too_large' | KeyReused;

export const CHANGE = shopperScript<[Accepted | CartRefusal, entries: string[]]>(once, change);
const COMMAND = shopperScript<string[]>(command);

export type CartChange = ({ outcome: Accepted } & PricedCart) | { outcome: CartRefusal };

/** A hash per shopper, which lives only in Redis. It holds no titles or prices: those are the catalogue's. */
export class Carts {
  readonly #redis: Redis;
  readonly #scripts: ShopperScripts;
  readonly #products: ProductBatches;

  constructor(redis: Redis, scripts: ShopperScripts, products: ProductBatches) {
    this.#redis = redis;
    this.#scripts = scripts;
    this.#products = products;
  }

  async read(shopper: Shopper, options?: ReadOptions): Promise<PricedCart> {
    const entries = await this.#scripts.run(shopper, COMMAND, [this.#keyOf(shopper)], ['HGETALL']);
    return priceLines(this.#products, linesOf(entries), options);
  }

  async clear(shopper: Shopper): Promise<void> {
    await this.#scripts.run(shopper, COMMAND, [this.#keyOf(shopper)], ['DEL']);
  }

  /** Sets a line's quantity or, with a key, adds to it. A quantity of 0 removes the line, also if its product is gone. */
  async change(shopper: Shopper, line: Line, options: ReadOptions, idempotencyKey?: string): Promise<CartChange> {
    const request = [`${line.productId}/${line.variantId}`, line.quantity];
    const slot = shopperSlot(this.#redis, shopper.id);
    const record = idempotencyKey ? recordFor(slot, ['cart', shopper.id], idempotencyKey, request) : undefined;
    // The script refuses an unknown variant, and not this code, so that a replay outlives its product.
    const isKnown = line.quantity > 0 && (await isInCatalog(this.#products, line, options));
    const keys = [this.#keyOf(shopper), ...(record ? [record.key] : [])];
    const wanted = [record ? 'add' : 'set', ...request, isKnown ? 'known' : 'unknown'];
    const args = [...wanted, MAX_LINES, MAX_QUANTITY, LIFE_SECONDS, record?.text ?? ''];
    const [outcome, entries] = await this.#scripts.run(shopper, CHANGE, keys, args);
    if (outcome !== 'done' && outcome !== 'replayed') return { outcome };
    // The change is made, so the caller's meter may still charge, but a refusal would now be a lie.
    const meter = options.meter && { ...options.meter, admit() {} };
    return { outcome, ...(await priceLines(this.#products, linesOf(entries), { ...options, meter })) };
  }

  #keyOf({ id }: Shopper): string {
    return shopperSlot(this.#redis, id).key('storefront', 'cart', id);
  }
}

/** In the order in which they were first added. */
function linesOf(entries: string[]): Line[] {
  return pairsOf(entries)
    .map(([field, value]) => {
      const [[productId = '', variantId = ''], [quantity, position]] = [field.split('/'), value.split(' ')];
      return { position: Number(position), line: { productId, variantId, quantity: Number(quantity) } };
    })
    .sort((a, b) => a.position - b.position)
    .map(({ line }) => line);
}
