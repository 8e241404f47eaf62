import clock from '../redis/clock.lua';
import type { Argument } from '../redis/redis.ts';
import { Script } from '../redis/script.ts';
import type { Shard } from './freshness/shard.ts';
import bloom from './lua/bloom.lua';
import buildStep from './lua/build-bloom.lua';
import type { KeySource } from './options.ts';

type BuildStep = [outcome: 'current' | 'due' | 'building' | 'built', progress: string];

const BUILD_BLOOM = new Script<BuildStep>(clock, bloom, buildStep);

// A new filter has 28% of its bits set, which leaves room for half as many keys again before it is rebuilt.
const BITS_PER_KEY = 24;
const MIN_BITS = 2 ** 20;
// A page is one script, and cold reads wait for it.
const KEYS_PER_PAGE = 1000;

export interface BloomProgress {
  state: BuildStep[0];
  keysAdded: number;
}

let hashing: typeof import('./bloom-hashes.ts') | undefined;

/** The library is slow to load, and a hit has no use for it. */
export async function bloomHasher(): Promise<(key: string) => string> {
  hashing ??= await import('./bloom-hashes.ts');
  return hashing.hashesOf;
}

/** One shard's build of the filter for its own keys. */
interface Build {
  shard: Shard;
  epoch: string;
  state: BuildStep[0];
  progress: string;
}

/** Starts or resumes the builds that are due. A Worker cannot time its own CPU, so the bound is a count of keys. */
export async function buildBloom(
  shards: Pick<Build, 'shard' | 'epoch'>[],
  cache: string,
  source: KeySource,
  maxKeys: number,
): Promise<BloomProgress> {
  const builds = shards.map(({ shard, epoch }): Build => ({ shard, epoch, state: 'due', progress: '' }));
  const { runtime } = (builds[0] as Build).shard;
  const stopAt = runtime.now() + 20_000;
  const those = (state: Build['state']): Build[] => builds.filter((build) => build.state === state);
  async function step(build: Build, ...args: Argument[]): Promise<void> {
    const { redis, keys } = build.shard;
    const declared = [keys.bloom(cache, 'live'), keys.bloom(cache, 'next'), keys.bloom(cache, 'progress')];
    [build.state, build.progress] = await redis.runWithResend(BUILD_BLOOM, declared, [build.epoch, ...args]);
  }

  await Promise.all(builds.map((build) => step(build, 'check')));
  if (those('due').length > 0) {
    // An odd size shares no factor of two with the hashes' strides.
    const bits = Math.max(MIN_BITS, Math.ceil((await source.count()) / builds.length) * BITS_PER_KEY) + 1;
    await Promise.all(those('due').map((build) => step(build, 'begin', bits)));
  }
  const hashesOf = await bloomHasher();
  let keysAdded = 0;
  // Builds that have got equally far share a page. It is read after they began, so replay adds what it lacks.
  for (
    let [first] = those('building');
    first && keysAdded < maxKeys && runtime.now() < stopAt;
    [first] = those('building')
  ) {
    const after = lastKeyOf(first);
    const page = await source.page(JSON.parse(after), KEYS_PER_PAGE);
    // Only an empty page ends the build, since a source may return fewer keys than it was asked for.
    const last = page.length === 0 ? '' : JSON.stringify(page.at(-1));
    const add = (build: Build): Promise<void> =>
      step(build, 'add', build.progress, last, build.shard.keys.own(cache, page).map(hashesOf).join(' '));
    await Promise.all(
      those('building')
        .filter((build) => lastKeyOf(build) === after)
        .map(add),
    );
    keysAdded += page.length;
  }
  return {
    state: (['building', 'due', 'built'] as const).find((state) => those(state).length > 0) ?? 'current',
    keysAdded,
  };
}

function lastKeyOf({ progress }: Build): string {
  return progress.slice(progress.indexOf(' '));
}
