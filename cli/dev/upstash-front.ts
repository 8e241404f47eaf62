import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { Redis } from 'ioredis';
import type { Command, Outcome } from '../../shared/redis/transport.ts';
import { LOOPBACK, listen } from './ports.ts';
import { UpstashCommands } from './upstash-commands.ts';

const MAX_REQUEST_BYTES = 10 * 1024 * 1024;
// While Redis is away each command fails at once, and none is sent again when it is back.
const RECONNECTING = {
  lazyConnect: true,
  retryStrategy: () => 100,
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
};

interface Reply {
  status: number;
  body: Outcome | Outcome[];
}

export interface FrontOptions {
  redisUrl: string;
  token: string;
  /** Wraps every call, given its JSON body. Resolving to nothing drops the connection. */
  intercept?: (body: string, apply: () => Promise<Reply>) => Promise<Reply | undefined>;
}

export interface UpstashFront {
  url: string;
  stop(): Promise<void>;
}

/** Serves Upstash's REST protocol (`/`, `/pipeline` and `/multi-exec`) from a plain Redis, on loopback. */
export async function startUpstashFront({ redisUrl, token, intercept }: FrontOptions): Promise<UpstashFront> {
  const redis = new Redis(redisUrl, RECONNECTING);
  await redis.on('error', () => {}).connect();
  const commands = new UpstashCommands(redis);
  const authorization = `Bearer ${token}`;

  async function answer(request: IncomingMessage, body: string | undefined): Promise<Reply | undefined> {
    if (request.headers.authorization !== authorization) return refuse(401, 'WRONGPASS invalid or missing auth token');
    if (request.method !== 'POST') return refuse(405, 'ERR only POST is served here');
    if (body === undefined) return refuse(400, `ERR max request size exceeded. Limit: ${MAX_REQUEST_BYTES} bytes`);
    const apply = (): Promise<Reply> => execute(commands, request.url, body);
    return intercept ? intercept(body, apply) : apply();
  }

  // Idle connections stay open: closing one as a client reuses it would look like a fault of Redis.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    readBody(request, async (body) => {
      const reply = await answer(request, body);
      if (!reply) return void response.destroy();
      const text = JSON.stringify(reply.body, request.headers['upstash-encoding'] === 'base64' ? toBase64 : undefined);
      response.writeHead(reply.status, {
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(text),
      });
      response.end(text);
    });
  });
  return {
    url: `http://${LOOPBACK}:${await listen(server)}`,
    async stop() {
      server.close().closeAllConnections();
      redis.disconnect();
      await once(server, 'close');
    },
  };
}

async function execute(commands: UpstashCommands, path: string | undefined, text: string): Promise<Reply> {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    return refuse(400, 'ERR failed to parse command');
  }
  if (path === '/') {
    return isCommand(body) ? replyWith(await commands.run(asText(body))) : refuse(400, 'ERR empty command');
  }
  if (path !== '/pipeline' && path !== '/multi-exec') return refuse(404, 'ERR unknown path');
  if (!Array.isArray(body) || !body.every(isCommand)) return refuse(400, 'ERR failed to parse pipeline request');
  if (path === '/multi-exec') return replyWith(await commands.transact(body.map(asText)));
  return replyWith(await Promise.all(body.map((command) => commands.run(asText(command)))));
}

/** Passes on nothing when the body is over the limit. */
function readBody(request: IncomingMessage, done: (body: string | undefined) => void): void {
  const chunks: Buffer[] = [];
  let bytes = 0;
  request.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MAX_REQUEST_BYTES) chunks.push(chunk);
  });
  request.on('end', () => done(bytes <= MAX_REQUEST_BYTES ? Buffer.concat(chunks).toString() : undefined));
}

function isCommand(value: unknown): value is unknown[] {
  return Array.isArray(value) && value.length > 0 && value.every((part) => part === null || typeof part !== 'object');
}

function asText(command: unknown[]): Command {
  return command.map(String);
}

function replyWith(body: Outcome | Outcome[]): Reply {
  return { status: 'error' in body ? 400 : 200, body };
}

function refuse(status: number, error: string): Reply {
  return { status, body: { error } };
}

function toBase64(key: string, value: unknown): unknown {
  return typeof value === 'string' && key !== 'error' && value !== 'OK' ? Buffer.from(value).toString('base64') : value;
}
