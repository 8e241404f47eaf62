// biome-ignore-all lint/style/noRestrictedImports: package.json picks this folder on Node alone.
import * as http from 'node:http';
import * as https from 'node:https';
import type { Post, RedisAddress } from '../transport.ts';

// Servers drop connections that stay idle for long, and a frozen Lambda does not see that happen.
const MAX_IDLE_MS = 4000;
// Sent back with each call, it makes a replica wait until it has this instance's own writes.
const SYNC_TOKEN = 'upstash-sync-token';

/** node:http takes a quarter of the CPU of `fetch` and nothing to start. */
export function httpPost({ url, token }: RedisAddress, timeoutMs: number): Post {
  const { Agent, request } = url.startsWith('https:') ? https : http;
  const agent = new Agent({ keepAlive: true, timeout: MAX_IDLE_MS });
  const base = url.replace(/\/$/, '');
  const targets = { '': new URL(base), pipeline: new URL(`${base}/pipeline`) };
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json', [SYNC_TOKEN]: '' };
  let usedAt = 0;

  return (path, body) => {
    if (Date.now() - usedAt > MAX_IDLE_MS)
      for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
    usedAt = Date.now();
    return new Promise<string>((resolve, reject) => {
      const call = request(targets[path], { method: 'POST', agent, headers, timeout: timeoutMs }, (response) => {
        headers[SYNC_TOKEN] = String(response.headers[SYNC_TOKEN] ?? headers[SYNC_TOKEN]);
        const chunks: Buffer[] = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => resolve(Buffer.concat(chunks).toString()));
      });
      call.on('error', reject).on('timeout', () => call.destroy(new Error('timeout')));
      call.end(JSON.stringify(body));
    }).then(JSON.parse);
  };
}
