import { createAuth } from '../../../shared/auth/auth.ts';
import { sessionSigner } from '../../../shared/auth/session-tokens.ts';
import { shopperSlot } from '../../../shared/auth/shopper-slot.ts';
import { CHANGE as CHANGE_CART, MAX_LINES } from '../../../shared/storefront/carts/carts.ts';
import { BestSellers } from '../../../shared/storefront/leaderboards/best-sellers.ts';
import { Leaderboards } from '../../../shared/storefront/leaderboards/leaderboards.ts';
import { Likes } from '../../../shared/storefront/likes/likes.ts';
import { MEMBERS_PER_CALL, replaceSet } from '../../../shared/storefront/staging/staging.ts';
import { SEARCH } from '../../../shared/storefront/stores/geo-index.ts';
import { MAX_VISITS_PER_CALL, Visitors } from '../../../shared/storefront/visitors/visitors.ts';
import type { Stores } from '../../../shared/stores.ts';
import { expectReply, numbered } from '../../diagnostics/trial.ts';

// The callers of one batch of checks.
const CALLERS = 200;

const signer = sessionSigner(['trial']);

/** Sessions, rate limits, carts and likes. */
export async function tryShoppers(stores: Stores): Promise<void> {
  const { redis } = stores;
  const { sessions, scripts } = createAuth(stores, signer);
  expectReply('A new session', (await sessions.create({ shopperId: 'a', idleSeconds: 60 })).outcome, 'done');
  const callers = numbered(CALLERS, 'shopper');
  const live = await Promise.all(callers.map((shopperId) => sessions.isLive({ shopperId, sessionId: 'a' })));
  expectReply('A check of unknown sessions', live.includes(true), false);
  expectReply('Ending sessions', await sessions.endAll('a'), 'done');

  const slot = shopperSlot(redis, 'a');
  const shopper = { id: 'a', writes: { key: slot.key('diagnostics', 'writes'), limit: 10 }, onChecked(): void {} };
  expectReply('A like', await new Likes(redis, scripts).like(shopper, 'a'), 1);
  // Carts read PostgreSQL, so their script is run by itself.
  const line = ['set', 'a/a', 1, 'known', MAX_LINES, 1, 60, ''];
  const [outcome] = await scripts.run(shopper, CHANGE_CART, [slot.key('diagnostics', 'cart')], line);
  expectReply('A line in a cart', outcome, 'done');
}

/** Leaderboards, the stores' index and visitors. */
export async function tryStorefront(stores: Stores): Promise<void> {
  const { redis } = stores;
  const boards = new Leaderboards(redis, new BestSellers(stores));
  await boards.add('trial', 'a', 1e-7, 'a');
  const top = await boards.top({ board: 'trial', seesPrivate: true }, 100);
  expectReply('A leaderboard', top, [{ rank: 1, member: 'a', score: 1e-7 }]);

  // The stores' index reads PostgreSQL, so its scripts are run by themselves.
  const members = numbered(MEMBERS_PER_CALL, 'store').map((id, index) => [index / 100, 0, id]);
  const slot = redis.tagged('stores');
  const keys = ['index', 'stamp'].map((kind) => slot.key('diagnostics', kind));
  await replaceSet(slot, keys, 'trial', 'GEOADD', members);
  const found = await redis.run(SEARCH, keys, ['trial', 0, 0, 1e6, 100]);
  expectReply('A search for stores', found?.[0]?.[0], 'store-0');

  const visitors = new Visitors(stores);
  await visitors.record(numbered(MAX_VISITS_PER_CALL, 'visitor').map((visitorId) => ({ visitorId })));
  await visitors.count({ daily: true });
}
