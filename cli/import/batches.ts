import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ImportedProduct } from '../../shared/catalog/product-schema.ts';
import { messageOf } from '../../shared/runtime/fault.ts';
import { type AdminApi, describeRefusal } from '../admin-api.ts';
import { Failure } from '../failure.ts';
import { Spool } from './spool.ts';

// Up to this many, a write invalidates just its own keys and the rest of the cache stays warm.
const MAX_PRODUCTS = 2000;
// With one more product of the largest size, and in Lambda's base64, this is still well within a request.
const FULL_BYTES = 2 * 2 ** 20;
// In all, longer than an open circuit breaker or a database's failover takes.
const RETRY_DELAYS_MS = [250, 1000, 2000, 4000, 8000, 16_000];
const REPLY_TIMEOUT_MS = 40_000;

/** Checked products as JSON Lines, waiting on disk until the whole file has passed. */
export class Batches {
  readonly #spool: Spool;
  /** Of each batch. */
  readonly #sizes: { products: number; bytes: number }[] = [];

  constructor(scratchDir: string) {
    this.#spool = new Spool(scratchDir);
  }

  add(product: ImportedProduct): void {
    const line = JSON.stringify(product);
    let last = this.#sizes.at(-1);
    if (!last || last.products >= MAX_PRODUCTS || last.bytes >= FULL_BYTES) {
      last = { products: 0, bytes: 0 };
      this.#sizes.push(last);
    }
    last.products++;
    last.bytes += Buffer.byteLength(line) + 1;
    this.#spool.add(this.#sizes.length, line);
  }

  /** One at a time, so that a live shop keeps its database. Resolves to the number of products changed. */
  async sendTo(api: AdminApi, signal: AbortSignal, onProgress: (share: number) => void): Promise<number> {
    const total = this.#sizes.reduce((sum, { products }) => sum + products, 0);
    let sent = 0;
    let changed = 0;
    try {
      for (const [at, path] of this.#spool.flush().entries()) {
        changed += await send(api, await readFile(path), signal);
        sent += this.#sizes[at]?.products ?? 0;
        onProgress(sent / total);
      }
      return changed;
    } catch (error) {
      const cause = signal.aborted ? 'Stopped.' : messageOf(error);
      const advice = 'Run the same command again to finish';
      throw new Failure(`${cause}\nAt least ${sent} of ${total} products are imported. ${advice}.`);
    }
  }
}

/** A batch whose outcome is unknown is sent again, which changes nothing if it had been written. */
async function send(api: AdminApi, body: Uint8Array, signal: AbortSignal): Promise<number> {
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
