import { connectAdminApi, TARGET_HELP, targetIn } from '../admin-api.ts';
import { Flags } from '../flags.ts';

export const help = `Usage: breakwater disown [flags]

Makes every instance stop trusting what is cached, in its memory and in Redis. Run it after a database restore,
in case the cache has not detected it. Sessions, carts and locks are left alone.

${TARGET_HELP}`;

export async function run(args: string[]): Promise<number> {
  const api = connectAdminApi(targetIn(new Flags(args, help)));
  await api.call('POST', '/v1/admin/caches/disown');
  console.log(`${api.url} has disowned its caches. Within a second, every instance reads from the database again.`);
  console.log('The next scheduled run rebuilds the Bloom filters and warms the hot keys.');
  return 0;
}
