import { connectRedis } from '../../shared/redis/redis.ts';
import { operate } from '../../shared/room/operator.ts';
import { checkName } from '../../shared/room/options.ts';
import { Runtime } from '../../shared/runtime/runtime.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { redisAddress } from '../../shared/stores.ts';
import { UsageFailure } from '../failure.ts';
import { Flags } from '../flags.ts';
import { patiently } from '../store-access.ts';

export const help = `Usage: breakwater room [flags]

Shows a waiting room, and changes it without a deploy. It needs the room's REDIS_URL or Upstash's settings.

  --max-active N          how many visitors may be inside at once
  --admit-per-second N    how many may come in each second
  --shut, --open          stop letting people in, or start again; those inside stay
  --reset                 go back to the deployed limits, and open
  --name NAME             if the room has one
  --json                  print the status as JSON`;

export async function run(args: string[]): Promise<number> {
  const flags = new Flags(args, help);
  const [maxActive, admitPerSecond] = ['max-active', 'admit-per-second'].map((name) =>
    flags.has(name) ? Number(flags.text(name)) : undefined,
  );
  const [shut, open, reset] = ['shut', 'open', 'reset'].map((name) => flags.has(name));
  const controls = { maxActive, admitPerSecond, isShut: shut || open ? shut : undefined };
  const hasChanges = Object.values(controls).some((value) => value !== undefined);
  if (shut && open) throw new UsageFailure('Give either --shut or --open.');
  if (reset && hasChanges) throw new UsageFailure('Give --reset by itself.');

  const settings = readSettings(patiently(process.env));
  const room = operate(connectRedis(redisAddress(settings), new Runtime(settings)), checkName(flags.text('name')));
  const status = await (reset ? room.reset() : hasChanges ? room.set(controls) : room.status());
  const rate = `${Number(status.admittingPerSecond.toFixed(2))} of ${status.admitPerSecond} a second`;
  const summary = `Inside     ${status.inside} of ${status.maxActive}
Waiting    ${status.waiting}${status.isShut ? '' : `, and a newcomer would wait ${status.waitSeconds} s`}
Admitting  ${status.isShut ? 'nobody: the room is shut' : `up to ${rate}`}`;
  console.log(flags.has('json') ? JSON.stringify(status) : summary);
  return 0;
}
