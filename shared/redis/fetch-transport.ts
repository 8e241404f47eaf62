import { errors, Redis as Upstash } from '@upstash/redis';
import { Fault } from '../runtime/fault.ts';
import { isRestAddress, type Post, type RedisAddress, restTransport, type Transport } from './transport.ts';

/** The library's pipeline takes only the commands that it has methods for, so this uses the requester beneath it. */
class Requester extends Upstash {
  readonly post: Post = (path, body) => this.client.request({ path: path ? [path] : [], body }).catch(asOutcome);
}

/** The library throws the error that Redis answers with. */
function asOutcome(error: unknown): { error: string } {
  if (error instanceof errors.UpstashError) return { error: error.message };
  throw error;
}

/** `#redis-transport` everywhere but on Node. */
export function openTransport(address: RedisAddress, timeoutMs: number): Transport {
  if (!isRestAddress(address)) {
    throw new Fault('misconfigured', "A redis:// address needs Node or Lambda. Here, use Upstash's REST address.");
  }
  const requester = new Requester({
    url: address.url,
    token: address.token,
    retry: false,
    enableAutoPipelining: false,
    enableTelemetry: false,
    signal: () => AbortSignal.timeout(timeoutMs),
  });
  return restTransport(requester.post);
}
