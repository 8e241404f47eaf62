import { Batcher } from '../runtime/batcher.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { GuardedTransport } from './guarded-transport.ts';
import type { Command, Outcome } from './transport.ts';

const BUSY_FROM_COMMANDS = 8;
// Together these keep a call far below Upstash's 10 MB.
const MAX_COMMANDS_PER_CALL = 32;
const MAX_SHARED_LENGTH = 16_384;

export type Pipeline = (command: Command) => Promise<Outcome>;

/** On a busy instance, small commands gather for a millisecond and share a call. On a quiet one, none waits. */
export function pipelineTo(transport: GuardedTransport, runtime: Runtime): Pipeline {
  const batcher = new Batcher<Command, Outcome>(runtime, {
    what: 'Redis',
    run: (commands) => transport.sendAll(commands),
    maxBatchSize: MAX_COMMANDS_PER_CALL,
    maxRunning: 256,
    gatherMs: 1,
    maxPending: 10_000,
    timeoutMs: runtime.settings.timeoutMs,
  });
  let pending = 0;

  return async (command) => {
    const isSmall = command.reduce((length, part) => length + part.length, 0) <= MAX_SHARED_LENGTH;
    const isShared = pending++ >= BUSY_FROM_COMMANDS && isSmall;
    try {
      return await (isShared ? batcher.add(command) : transport.send(command));
    } finally {
      pending--;
    }
  };
}
