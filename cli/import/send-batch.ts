import { setTimeout as sleep } from 'node:timers/promises';
import { type AdminApi, describeRefusal } from '../admin-api.ts';
import { Failure } from '../failure.ts';

// In all, longer than an open circuit breaker or a database's failover takes.
const RETRY_DELAYS_MS = [250, 1000, 2000, 4000, 8000, 16_000];
const REPLY_TIMEOUT_MS = 40_000;

/** A batch whose outcome is unknown is sent again, which changes nothing if it had been written. */
export async function sendBatch(api: AdminApi, body: Uint8Array, signal: AbortSignal): Promise<number> {
  const request = { method: 'POST', headers: { 'content-type': 'application/jsonl' }, body };
  for (let attempt = 0; ; attempt++) {
    const delayMs = RETRY_DELAYS_MS[attempt];
    const untilStopped = { ...request, signal: AbortSignal.any([signal, AbortSignal.timeout(REPLY_TIMEOUT_MS)]) };
    const response = await api.send('/v1/admin/imports', untilStopped).catch((error: unknown) => {
      if (delayMs === undefined) throw error;
    });
    if (response?.ok) return ((await response.json()) as { changed: number }).changed;
    if (response) {
      const refusal = await describeRefusal(response);
      const mayPass = response.status === 429 || response.status >= 502;
      if (!mayPass || delayMs === undefined) throw new Failure(`A batch was refused: ${refusal}`);
    }
    await sleep(delayMs, undefined, { signal });
  }
}
