import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from './random.ts';

const CONNECTIONS = 64;
// Servers close a connection that has been idle for 5 s.
const MAX_IDLE_MS = 4000;

export function toWire({ method = 'GET', path, headers = {}, body }) {
  const text = body === undefined || typeof body === 'string' ? (body ?? '') : JSON.stringify(body);
  const type = body === undefined ? {} : { 'content-type': 'application/json' };
  const length = method === 'GET' ? {} : { 'content-length': Buffer.byteLength(text) };
  const fields = Object.entries({ host: 'localhost', ...type, ...length, ...headers });
  return `${method} ${path} HTTP/1.1\r\n${fields.map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n${text}`;
}

/**
 * A bare socket, since node:http would cost more than the servers that it is to time. A request is
 * `{wire, check(status, body)}`. `onReply` gets its latency, and `onFailure` hears of a reply that fails its check.
 */
function openConnection(address: string, onReply: (latencyMs: number) => void, onFailure: (error: Error) => void) {
  const { hostname: host, port } = new URL(address);
  let [received, sentAt, request] = ['', 0, undefined];
  function callback(length: number, buffer: Buffer) {
    received += buffer.latin1Slice(0, length);
    const body = completeBody(received);
    if (body === undefined) return;
    const latencyMs = performance.now() - sentAt;
    if (!request.check(Number(received.slice(9, 12)), body)) {
      return onFailure(new Error(`Wrong reply to\n${request.wire}\n\n${received.slice(0, 1000)}`));
    }
    [received, request] = ['', undefined];
    onReply(latencyMs);
  }
  const socket = connect({
    host,
    port: Number(port),
    noDelay: true,
    onread: { buffer: Buffer.allocUnsafe(65_536), callback },
  });
  const failIfAwaited = (error: Error) => request && onFailure(error);
  socket.on('error', failIfAwaited).on('close', () => failIfAwaited(new Error('The server closed a connection.')));
  socket.setTimeout(60_000, () => failIfAwaited(new Error('No reply in a minute.')));
  return {
    send(next) {
      [request, sentAt] = [next, performance.now()];
      socket.write(next.wire);
    },
    isRecent: () => performance.now() - sentAt < MAX_IDLE_MS,
    close: () => socket.destroy(),
  };
}

/** A closed loop: each connection sends `next(n)` as soon as it has its last reply. */
export async function drive({
  urls,
  next,
  seconds,
  total = Number.POSITIVE_INFINITY,
  connections = CONNECTIONS,
  pauseMs = 0,
}) {
  const latenciesMs: number[] = [];
  const startedAt = performance.now();
  const stopAt = startedAt + seconds * 1000;
  let sent = 0;

  function keepSending(url: string) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const send = () => (performance.now() >= stopAt || sent >= total ? resolve() : connection.send(next(sent++)));
    function onReply(latencyMs: number) {
      latenciesMs.push(latencyMs);
      if (pauseMs > 0) sleep(pauseMs).then(send);
      else send();
    }
    const connection = openConnection(url, onReply, reject);
    send();
    return promise.finally(connection.close);
  }

  await Promise.all(Array.from({ length: connections }, (_, n) => keepSending(urls[n % urls.length])));
  return summaryOf(latenciesMs, startedAt);
}

/** An open loop: requests reach each instance at random moments, `perSecond` on average, however it keeps up. */
export async function pace({ urls, next, seconds, perSecond }) {
  const latenciesMs: number[] = [];
  const { promise: finished, resolve, reject } = Promise.withResolvers();
  const random = seededRandom(7_654_321);
  const count = Math.ceil(seconds * perSecond * urls.length);
  const moments = Float64Array.from({ length: count }, () => 1000 * seconds * random()).sort();
  const [idle, opened] = [urls.map(() => []), []];

  function connectionTo(instance: number) {
    const last = idle[instance].pop();
    if (last?.isRecent()) return last;
    function onReply(latencyMs: number) {
      idle[instance].push(connection);
      if (latenciesMs.push(latencyMs) === count) resolve();
    }
    const connection = openConnection(urls[instance], onReply, reject);
    opened.push(connection);
    return connection;
  }

  const startedAt = performance.now();
  const until = (ms: number) => sleep(Math.max(0, startedAt + ms - performance.now()));
  async function sendAll() {
    for (const [n, moment] of moments.entries()) {
      if (startedAt + moment > performance.now()) await until(moment);
      connectionTo(Math.floor(random() * urls.length)).send(next(n));
    }
    await until(1000 * seconds);
  }
  await Promise.all([sendAll(), finished]);
  for (const connection of opened) connection.close();
  return summaryOf(latenciesMs, startedAt);
}

function summaryOf(latenciesMs: number[], startedAt: number) {
  const sorted = Float64Array.from(latenciesMs).sort();
  const requests = sorted.length;
  return {
    requests,
    perSecond: (1000 * requests) / (performance.now() - startedAt),
    p50Ms: sorted[Math.floor(requests * 0.5)],
    p99Ms: sorted[Math.floor(requests * 0.99)],
  };
}

function completeBody(received: string): string | undefined {
  const start = received.indexOf('\r\n\r\n') + 4;
  if (start < 4) return undefined;
  const head = received.slice(0, start);
  const length = /content-length: (\d+)/i.exec(head)?.[1];
  const isChunked = length === undefined && /transfer-encoding: chunked/i.test(head);
  const isComplete = isChunked ? received.endsWith('\r\n0\r\n\r\n') : received.length >= start + Number(length ?? 0);
  return isComplete ? received.slice(start) : undefined;
}
