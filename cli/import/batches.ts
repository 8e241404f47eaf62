import { readFile } from 'node:fs/promises';
import type { ImportedProduct } from '../../shared/catalog/product-schema.ts';
import { messageOf } from '../../shared/runtime/fault.ts';
import type { AdminApi } from '../admin-api.ts';
import { Failure } from '../failure.ts';
import { sendBatch } from './send-batch.ts';
import { Spool } from './spool.ts';

// Up to this many, a write invalidates just its own keys and the rest of the cache stays warm.
const MAX_PRODUCTS = 2000;
// With one more product of the largest size, and in Lambda's base64, this is still well within a request.
const FULL_BYTES = 2 * 2 ** 20;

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
        changed += await sendBatch(api, await readFile(path), signal);
        sent += this.#sizes[at]?.products ?? 0;
        onProgress(sent / total);
      }
      return changed;
    } catch (error) {
      const cause = signal.aborted ? 'Stopped.' : messageOf(error);
      const progress = `At least ${sent} of ${total} products are imported.`;
      throw new Failure(`${cause}\n${progress} Run the same command again to finish.`);
    }
  }
}
