import { openTransport } from '#redis-transport';
import { CommandFault, Fault, isOutage } from '../runtime/fault.ts';
import type { Guard } from '../runtime/guard.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { checkAddress } from './address.ts';
import { firstKeyOf, hashTagOf, SHARD_TAGS } from './cluster-keys.ts';
import { errorOf, UnknownScript } from './errors.ts';
import type { GuardedTransport } from './guarded-transport.ts';
import { Nodes } from './nodes.ts';
import { type Pipeline, pipelineTo } from './pipeline.ts';
import { Script } from './script.ts';
import type { Command, Outcome, RedisAddress } from './transport.ts';

export type Argument = string | number;

/** Keeps a trial of the scripts apart from the shop's keys, and tells it what they touched and how they ended. */
export interface TrialWatch {
  prefix: string;
  onScript(keys: string[]): void;
  onError(error: unknown): void;
}

interface Manner {
  trial?: TrialWatch;
  pipeline?: Pipeline;
  isOptional?: boolean;
  /** With its braces. */
  hashTag?: string;
  node?: string;
}

const ON_LEADER = new Script<unknown>('return redis.call(unpack(ARGV))');

/** Nothing connects until it is used. */
export function connectRedis(address: RedisAddress, runtime: Runtime): Redis {
  const transport = openTransport(checkAddress(address), runtime.settings.timeoutMs);
  return new Redis(new Nodes(transport, runtime), runtime);
}

/** Commands, scripts and the names of keys. */
export class Redis {
  readonly #nodes: Nodes;
  readonly #runtime: Runtime;
  readonly #manner: Manner;

  constructor(nodes: Nodes, runtime: Runtime, manner: Manner = {}) {
    this.#nodes = nodes;
    this.#runtime = runtime;
    this.#manner = manner;
  }

  /** On a cluster, that of the node which has this view's hash tag now. */
  get guard(): Guard {
    return this.#nodeAt(this.#manner.hashTag).guard;
  }

  /** Those of all the nodes that are in use. */
  get guards(): Guard[] {
    return this.#nodes.guards;
  }

  /** `host:port`, for a view that `primaries` gave of a cluster. */
  get node(): string | undefined {
    return this.#manner.node;
  }

  get isCluster(): boolean {
    return this.#nodes.transport.topology !== undefined;
  }

  /** Whether each command costs money, as on Upstash. */
  get isBilled(): boolean {
    return this.#nodes.transport.readsFromReplicas;
  }

  /** Parts that keep a feature's keys in one slot each, and are spread over a cluster. A single Redis is its own only one. */
  get shards(): Redis[] {
    return this.isCluster ? SHARD_TAGS.map((tag) => this.tagged(tag)) : [this];
  }

  /** The same Redis, with a hash tag in its keys if it is a cluster. All the keys of one command need the same one. */
  tagged(...ids: string[]): Redis {
    return this.isCluster ? this.#with({ hashTag: `{${ids.map(encodeURIComponent).join(':')}}` }) : this;
  }

  /** A view of each primary, for commands that name no key, such as SCAN and INFO. */
  async primaries(): Promise<Redis[]> {
    const nodes = await this.#nodes.transport.topology?.primaries();
    return nodes?.map((node) => this.#with({ node, hashTag: undefined })) ?? [this];
  }

  /** Groups of items whose keys can go in one command. */
  bySlot<Item>(items: Item[], keyOf: (item: Item) => string): Item[][] {
    const groups = new Map<string, Item[]>();
    for (const item of items) {
      const tag = this.isCluster ? hashTagOf(keyOf(item)) : '';
      if (!groups.get(tag)?.push(item)) groups.set(tag, [item]);
    }
    return [...groups.values()];
  }

  /** Keys of any slots. */
  async delete(keys: string[]): Promise<void> {
    await Promise.all(this.bySlot(keys, String).map((group) => this.command('DEL', group)));
  }

  /** The same Redis, for features that send a command for each request and get a small reply. */
  pipelined(): Redis {
    // A call goes to one node, and a cluster's transport gathers its writes for each.
    return this.isCluster ? this : this.#with({ pipeline: pipelineTo(this.#nodeAt(undefined), this.#runtime) });
  }

  /** The same Redis, for callers that can do without it: while Redis is failing, their calls fail at once. */
  optional(): Redis {
    return this.#with({ isOptional: true });
  }

  forTrial(trial: TrialWatch): Redis {
    return new Redis(this.#nodes, this.#runtime, { trial });
  }

  /** `<prefix>:[<hash tag>:]<domain>:<kind>:<ids>:v1`. Ids are escaped, so no two lists of them share a key. */
  key(domain: string, kind: string, ...ids: string[]): string {
    const { prefix } = this.#manner.trial ?? this.#runtime.settings;
    const { hashTag } = this.#manner;
    return [hashTag ? `${prefix}:${hashTag}` : prefix, domain, kind, ...ids.map(encodeURIComponent), 'v1'].join(':');
  }

  /** One command. On Upstash a replica may answer a read, and be behind; a script always runs on the leader. */
  async command<Reply>(name: string, args: Argument[]): Promise<Reply> {
    const { pipeline, isOptional } = this.#manner;
    const command = [name, ...args.map(String)];
    const key = this.#routingKey(command);
    const node = this.#nodeAt(key);
    if (isOptional && node.guard.shouldAvoid())
      throw node.explain(new Fault('store_unavailable', 'Redis just failed.'));
    return resultOf(await (pipeline ? pipeline(command) : node.send(command, key))) as Reply;
  }

  /** Several commands on one slot, in a call of their own. They run in order, but others may run between them. */
  async inOrder<Replies extends unknown[]>(commands: Command[]): Promise<Replies> {
    const key = this.#routingKey(commands[0] ?? []);
    return (await this.#nodeAt(key).sendAll(commands, key)).map(resultOf) as Replies;
  }

  /** A read that sees every acknowledged write. On Upstash it goes in a script, and so is billed twice. */
  readFromLeader<Reply>(name: string, keys: string[]): Promise<Reply> {
    if (!this.#nodes.transport.readsFromReplicas) return this.command(name, keys);
    return this.run(ON_LEADER, keys, [name, ...keys]) as Promise<Reply>;
  }

  run<Reply>(script: Script<Reply>, keys: string[], args: Argument[] = []): Promise<Reply> {
    const reply = this.#evaluate(script, keys, args);
    const { trial } = this.#manner;
    if (trial !== undefined) {
      trial.onScript(keys);
      reply.catch(trial.onError);
    }
    return reply;
  }

  /** As `run`, but sent once more if the first attempt fails quickly, as it does when a reply is lost. */
  async runWithResend<Reply>(
    script: Script<Reply>,
    keys: string[],
    args: Argument[] = [],
    onResend?: () => void,
  ): Promise<Reply> {
    const { now, settings } = this.#runtime;
    const sentAt = now();
    try {
      return await this.run(script, keys, args);
    } catch (error) {
      if (!isOutage(error) || error instanceof CommandFault || now() - sentAt > settings.timeoutMs / 2) throw error;
      onResend?.();
      return await this.run(script, keys, args);
    }
  }

  /** Ends the connection to a plain Redis. An idle one does not keep the process alive. */
  close(): Promise<void> {
    return this.#nodes.transport.close();
  }

  #with(manner: Manner): Redis {
    return new Redis(this.#nodes, this.#runtime, { ...this.#manner, ...manner });
  }

  #routingKey(command: Command): string | undefined {
    return this.isCluster ? (firstKeyOf(command) ?? this.#manner.hashTag) : undefined;
  }

  #nodeAt(key: string | undefined): GuardedTransport {
    return this.#nodes.at({ key, node: this.#manner.node });
  }

  async #evaluate<Reply>(script: Script<Reply>, keys: string[], args: Argument[]): Promise<Reply> {
    const inputs = [keys.length, ...keys, ...args];
    if (script.sha1 !== undefined) {
      try {
        return await this.command<Reply>('EVALSHA', [script.sha1, ...inputs]);
      } catch (error) {
        if (!(error instanceof UnknownScript)) throw error;
      }
    }
    const [reply] = await Promise.all([this.command<Reply>('EVAL', [script.source, ...inputs]), script.markSent()]);
    return reply;
  }
}

function resultOf(outcome: Outcome): unknown {
  if (outcome.result === undefined) throw errorOf(outcome);
  return outcome.result;
}
