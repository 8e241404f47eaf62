import { join } from 'node:path';
import { sha1 } from '../../shared/redis/node/script-translator.ts';
import { messageOf } from '../../shared/runtime/fault.ts';
import { Failure } from '../failure.ts';
import type { Child } from './child.ts';
import type { DataDir } from './data-dir.ts';
import { type Instance, type InstanceOptions, startInstance } from './instance.ts';
import { startPostgres } from './postgres.ts';
import { startRedis } from './redis.ts';
import { startUpstashFront } from './upstash-front.ts';

const CRON_INTERVAL_MS = 60_000;
const PASSED_ON = /^(BREAKWATER_|UPSTASH_REDIS_REST_|DATABASE_URL$|NODE_EXTRA_CA_CERTS$)/;

/** Everything that `dev` has started. It stops in the reverse order. */
export class Stack {
  readonly #stops: (() => unknown)[] = [];
  readonly #live = new Set<Instance>();
  #stopping = false;

  onStop(stop: () => unknown): void {
    this.#stops.unshift(stop);
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    for (const stop of this.#stops) await stop();
  }

  /** Starts each store that the environment does not name, and returns the settings for an instance. */
  async startStores(dataDir: DataDir): Promise<Record<string, string>> {
    const given = Object.entries(process.env).filter(([name, value]) => value && PASSED_ON.test(name));
    const secrets = dataDir.secrets();
    const env: Record<string, string> = {
      BREAKWATER_ADMIN_KEY: secrets.adminKey,
      BREAKWATER_SERVER_KEY: secrets.serverKey,
      BREAKWATER_WEBHOOK_ADDRESSES: 'loopback',
      ...Object.fromEntries(given),
    };
    if (!env.UPSTASH_REDIS_REST_URL !== !env.UPSTASH_REDIS_REST_TOKEN) {
      throw new Failure('Set both UPSTASH_REDIS_REST_URL and UPSTASH_REDIS_REST_TOKEN, or neither for a local Redis.');
    }
    // Redis holds copies of one database's rows, so each database gets a Redis of its own.
    const redisDir = join(dataDir.path, env.DATABASE_URL ? `redis-${sha1(env.DATABASE_URL).slice(0, 8)}` : 'redis');
    if (!env.DATABASE_URL) {
      const postgres = await startPostgres({ dir: join(dataDir.path, 'postgres'), password: secrets.postgresPassword });
      this.#watch('PostgreSQL', postgres);
      env.DATABASE_URL = postgres.url;
    }
    if (!env.UPSTASH_REDIS_REST_URL) {
      const redis = await startRedis({ dir: redisDir, password: secrets.redisPassword });
      this.#watch('Redis', redis);
      const front = await startUpstashFront({ redisUrl: redis.url, token: secrets.redisToken });
      this.onStop(front.stop);
      env.UPSTASH_REDIS_REST_URL = front.url;
      env.UPSTASH_REDIS_REST_TOKEN = secrets.redisToken;
    }
    return env;
  }

  async startInstance(options: InstanceOptions): Promise<Instance> {
    const instance = await startInstance({ ...options, onOutput: (text) => process.stderr.write(text) });
    this.#watch(`The instance on port ${instance.port}`, instance);
    this.#live.add(instance);
    void instance.exited.then(() => this.#live.delete(instance));
    return instance;
  }

  /** Resolves after the first run, so that the Bloom filter is built before anyone is told the address. */
  async startCron(): Promise<void> {
    const run = async (): Promise<void> => {
      const [instance] = this.#live;
      await instance?.runScheduled().catch((error) => this.#warn(messageOf(error)));
    };
    const timer = setInterval(run, CRON_INTERVAL_MS);
    this.onStop(() => clearInterval(timer));
    await run();
  }

  /** The rest goes on when one part dies: killing a store is a fair way to see what the app does without it. */
  #watch(name: string, child: Child): void {
    this.onStop(child.stop);
    void child.exited.then(() => this.#warn(`${name} has stopped.`));
  }

  #warn(message: string): void {
    if (!this.#stopping) console.error(message);
  }
}
