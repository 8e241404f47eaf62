import type { Redis } from 'ioredis';
import { ScriptTranslator, sha1 } from '../../shared/redis/node/script-translator.ts';
import { callOutcome, gatherWrites } from '../../shared/redis/node/tcp-transport.ts';
import type { Command, Outcome } from '../../shared/redis/transport.ts';
import upstashRules from './upstash-rules.lua';

// Upstash has none of these over REST, and here they would block or change the connection that all callers share.
const UNSUPPORTED = new Set(
  `AUTH HELLO SELECT RESET QUIT CLIENT CONFIG DEBUG SHUTDOWN MONITOR MULTI EXEC DISCARD WATCH UNWATCH SUBSCRIBE
   PSUBSCRIBE SSUBSCRIBE BLPOP BRPOP BLMOVE BLMPOP BRPOPLPUSH BZPOPMIN BZPOPMAX BZMPOP`.split(/\s+/),
);

// On one line, so that errors name the script's own line numbers.
const PRELUDE = upstashRules.replace(/^\s*--.*$/gm, '').replace(/\s*\n\s*/g, ' ');

/** Runs commands on plain Redis the way Upstash would. */
export class UpstashCommands {
  readonly #redis: Redis;
  readonly #scripts = new ScriptTranslator(PRELUDE);

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  async run(command: Command): Promise<Outcome> {
    const name = nameOf(command);
    if (UNSUPPORTED.has(name)) return { error: `ERR Command is not available: '${name}'` };
    gatherWrites(this.#redis);
    if (name !== 'SCRIPT') return callOutcome(this.#redis, this.#scripts.translate(command));
    const [, action = '', source = ''] = command;
    if (action.toUpperCase() !== 'LOAD') {
      return callOutcome(
        this.#redis,
        command.map((part) => this.#scripts.hash(part)),
      );
    }
    const loaded = await callOutcome(this.#redis, [name, action, this.#scripts.source(source)]);
    return loaded.error ? loaded : { result: sha1(source) };
  }

  /** The commands are written in one turn of the event loop, so no other caller's can come between them. */
  async transact(commands: Command[]): Promise<Outcome[] | Outcome> {
    const refused = commands.find((command) => UNSUPPORTED.has(nameOf(command)));
    if (refused) return this.run(refused);
    const queued = [callOutcome(this.#redis, ['MULTI']), ...commands.map((command) => this.run(command))];
    const outcomes = await Promise.all([...queued, callOutcome(this.#redis, ['EXEC'])]);
    const failed = outcomes.find(({ error }) => error !== undefined);
    if (failed) return failed;
    const results = outcomes.at(-1)?.result as unknown[];
    return results.map((result) => (result instanceof Error ? { error: result.message } : { result }));
  }
}

function nameOf([name = '']: Command): string {
  return name.toUpperCase();
}
