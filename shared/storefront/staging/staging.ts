import type { Argument, Redis } from '../../redis/redis.ts';
import { Script } from '../../redis/script.ts';
import { randomToken } from '../../runtime/ids.ts';
import adopt from './adopt.lua';
import stageMembers from './stage.lua';

/** A member has up to three values, and a script may be given 4,000. */
export const MEMBERS_PER_CALL = 1250;
const LIFE_MS = 60_000;

type Swap = 'adopted' | 'not_staged';

const STAGE = new Script<null>(stageMembers);
const ADOPT = new Script<Swap>(adopt);

/**
 * Uploads a sorted set of any size, and swaps it in with its stamp. `keys` are those two, with the hash tag of `redis`.
 * After `not_staged` the caller has to look at the set: Redis lost a part, or the swap was sent twice.
 */
export async function replaceSet(
  redis: Redis,
  keys: string[],
  stamp: string,
  command: 'ZADD' | 'GEOADD',
  members: Argument[][],
): Promise<Swap> {
  const key = redis.key('storefront', 'staged', randomToken());
  for (let at = 0; at < members.length; at += MEMBERS_PER_CALL) {
    await redis.runWithResend(STAGE, [key], [LIFE_MS, command, ...members.slice(at, at + MEMBERS_PER_CALL).flat()]);
  }
  return redis.runWithResend(ADOPT, [...keys, key], [stamp, members.length]);
}
