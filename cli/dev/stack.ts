import { join } from 'node:path';
import { sha1 } from '../../shared/redis/node/script-translator.ts';
import { messageOf } from '../../shared/runtime/fault.ts';
import { Failure } from '../failure.ts';
import type { DataDir } from './data-dir.ts';
import { type Instance, type InstanceOptions, type Runtime, startInstance } from './instance.ts';
import { startPostgres } from './postgres.ts';
import { type LocalStore, type StoreOptions, startRedis } from './redis.ts';
import { startUpstashFront } from './upstash-front.ts';

const CRON_INTERVAL_MS = 60_000;
const PASSED_ON = /^(BREAKWATER_|STRIPE_|TURNSTILE_|UPSTASH_REDIS_REST_|DATABASE_URL$|NODE_EXTRA_CA_CERTS$)/;

/** Everything that `dev` has started. It stops in the reverse order. */
export class Stack {
  readonly #stops: (() => unknown)[] = [];
  readonly #live = new Set<Instance>();
  readonly #restarts: (() => Promise<void>)[] = [];
  #stopping = false;

  onStop(stop: () => unknown): void {
    this.#stops.unshift(stop);
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    for (const stop of this.#stops) await stop();
  }

  /** Starts each store that the environment does not name, and returns the settings for an instance. */
  async startStores(dataDir: DataDir, runtime: Runtime): Promise<Record<string, string>> {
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
    // A Worker cannot use a plain Redis, so there the setting can only be meant for another program.
    if (process.env.REDIS_URL && runtime !== 'workers') env.REDIS_URL = process.env.REDIS_URL;
    // Redis holds copies of one database's rows, so each database gets a Redis of its own.
    const redisDir = join(dataDir.path, env.DATABASE_URL ? `redis-${sha1(env.DATABASE_URL).slice(0, 8)}` : 'redis');
    if (!env.DATABASE_URL) {
      const options = { dir: join(dataDir.path, 'postgres'), password: secrets.postgresPassword };
      env.DATABASE_URL = await this.#startStore('PostgreSQL', startPostgres, options);
    }
    if (!env.UPSTASH_REDIS_REST_URL && !env.REDIS_URL) {
      const redisUrl = await this.#startStore('Redis', startRedis, { dir: redisDir, password: secrets.redisPassword });
      const front = await startUpstashFront({ redisUrl, token: secrets.redisToken });
      this.onStop(front.stop);
      env.UPSTASH_REDIS_REST_URL = front.url;
      env.UPSTASH_REDIS_REST_TOKEN = secrets.redisToken;
    }
    return env;
  }

  async startInstance(options: InstanceOptions): Promise<Instance> {
    const instance = await startInstance({ ...options, onOutput: (text) => process.stderr.write(text) });
    this.onStop(instance.stop);
    this.#live.add(instance);
    void instance.exited.then(() => {
      this.#live.delete(instance);
      this.#warn(`The instance on port ${instance.port} has stopped.`);
    });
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

  /** Returns its address. The rest goes on when a store dies, which is a fair way to see an outage and its end. */
  async #startStore(
    name: string,
    start: (options: StoreOptions) => Promise<LocalStore>,
    options: StoreOptions,
  ): Promise<string> {
    const store = await start(options);
    this.onStop(store.stop);
    const restart = async (): Promise<void> => {
      try {
        await this.#startStore(name, start, { ...options, port: Number(new URL(store.url).port) });
        this.#warn(`${name} is running again.`);
      } catch (error) {
        this.#warn(messageOf(error));
        offerRestart();
      }
    };
    const offerRestart = (): void => {
      this.#restarts.push(restart);
      this.#warn(`${name} has stopped. To start it again: kill -USR2 ${process.pid}`);
    };
    void store.exited.then(offerRestart);
    return store.url;
  }

  restartStores(): void {
    for (const restart of this.#restarts.splice(0)) void restart();
  }

  #warn(message: string): void {
    if (!this.#stopping) console.error(message);
  }
}
