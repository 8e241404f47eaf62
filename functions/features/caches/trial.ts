import { buildBloom } from '../../../shared/cache/bloom.ts';
import { Cache } from '../../../shared/cache/cache.ts';
import { DirectFreshness } from '../../../shared/cache/freshness/direct.ts';
import { applyReplay } from '../../../shared/cache/freshness/replay.ts';
import { MAX_TAGS } from '../../../shared/cache/names.ts';
import type { KeySource } from '../../../shared/cache/options.ts';
import { write } from '../../../shared/cache/write.ts';
import type { Stores } from '../../../shared/stores.ts';
import { expectReply, numbered } from '../../diagnostics/trial.ts';

const NAME = 'trial';
// A page of a filter's build, the new keys of a replay, the keys of a load, and the tags of a key.
const [FILTERED, REPLAYED, LOADED, TAGS] = [1000, 500, 200, 8];

export async function tryCache({ runtime, redis, database }: Stores): Promise<void> {
  const direct = new DirectFreshness(runtime, redis);
  const keys = numbered(FILTERED, 'key');
  const bloom: KeySource = { count: async () => FILTERED, page: async (after) => (after === null ? keys : []) };
  const cache = new Cache<unknown>(direct, {
    name: NAME,
    load: async (wanted) => new Map(wanted.map((key) => [key, key])),
    expiry: { mode: 'fixed', ttlMs: 60_000 },
    tags: (key) => numbered(TAGS, key),
    bloom,
  });
  await cache.clear();
  for (const shard of direct.shards) {
    const { epoch } = await shard.readState({ fromLeader: true });
    expectReply("A filter's build", (await buildBloom([{ shard, epoch }], NAME, bloom, Infinity)).state, 'built');
  }

  const found = await cache.getMany([...keys.slice(0, LOADED - 1), 'unknown']);
  expectReply('A filtered load', found.size, LOADED - 1);

  expectReply('A set', await write(cache, 'set', 'value', { tags: numbered(MAX_TAGS, 'tag') }), true);

  const caches = [{ cache: NAME, keys: numbered(REPLAYED, 'new'), mayAdd: true }];
  for (const shard of direct.shards) {
    const from = await shard.readState({ fromLeader: true });
    const backlog = { caches, tags: [], cursor: NAME, position: from.position + 1, isComplete: true };
    const replay = { from, backlog, startedAt: runtime.now() };
    expectReply('A replay', (await applyReplay(shard, replay, database.addressId)) !== undefined, true);
  }
}
