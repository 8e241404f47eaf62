import { LOCK_LIMITS } from '../../../shared/locks/leases.ts';
import { RedisStore } from '../../../shared/locks/redis-store.ts';
import type { Stores } from '../../../shared/stores.ts';
import { expectReply, numbered } from '../../diagnostics/trial.ts';

const LIFE_MS = 60_000;

export async function tryLocks({ redis }: Stores): Promise<void> {
  const store = new RedisStore(redis, LIFE_MS);
  const names = numbered(LOCK_LIMITS.maxNames, 'name');
  const [name = ''] = names;
  const holder = { owner: 'holder', leaseId: 'a', ttlMs: LIFE_MS, mode: 'exclusive', waits: true } as const;
  const waiter = { ...holder, owner: 'waiter' };

  expectReply('An acquire', (await store.attempt(names, holder)).outcome, 'acquired');
  expectReply('A second owner', (await store.attempt(names, waiter)).outcome, 'busy');
  expectReply('A renewal', await store.renew(names, holder), LIFE_MS);
  expectReply(
    'The status',
    (await store.status(name)).leases.map(({ owner }) => owner),
    ['holder'],
  );
  expectReply('A release', await store.release(names, holder), true);
  expectReply('The waiter', (await store.attempt(names, waiter)).outcome, 'acquired');
  await store.forceRelease(name);
  expectReply('The release of a forced lease', await store.release([name], waiter), false);
}
