import { messageOf } from '../runtime/fault.ts';
import { Guard } from '../runtime/guard.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { errorOf, showsOutage } from './errors.ts';
import type { Command, Outcome, Transport } from './transport.ts';

const CAPACITY = { running: 256, queued: 4096 };

/** A transport behind a guard. Only a call in which every command shows an outage counts against the breaker. */
export class GuardedTransport {
  readonly guard: Guard;
  readonly transport: Transport;
  readonly #runtime: Runtime;

  constructor(transport: Transport, runtime: Runtime) {
    this.guard = new Guard('Redis', runtime, { ...CAPACITY, ping: () => this.#call([['PING']]) });
    this.transport = transport;
    this.#runtime = runtime;
  }

  async send(command: Command): Promise<Outcome> {
    return (await this.sendAll([command]))[0] as Outcome;
  }

  sendAll(commands: Command[]): Promise<Outcome[]> {
    const { settings, traceCall } = this.#runtime;
    const call = (): Promise<Outcome[]> => this.guard.run(settings.timeoutMs, () => this.#call(commands));
    if (traceCall === undefined) return call();
    const operation = commands.length === 1 ? String(commands[0]?.[0]) : 'PIPELINE';
    return traceCall(`Redis ${operation}`, { 'db.system.name': 'redis', 'db.operation.name': operation }, call);
  }

  async #call(commands: Command[]): Promise<Outcome[]> {
    this.#runtime.metrics.add('redis_calls');
    const outcomes = await this.transport.send(commands).catch((error: unknown) => [{ error: messageOf(error) }]);
    if (outcomes.length !== commands.length || outcomes.every(showsOutage)) throw errorOf(outcomes[0]);
    return outcomes;
  }
}
