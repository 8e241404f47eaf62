import type { Context } from 'hono';
import * as z from 'zod';
import { describeFinding } from '../../../../shared/catalog/import/findings.ts';
import { ImportOptions } from '../../../../shared/catalog/import/options.ts';
import { readCatalog } from '../../../../shared/catalog/import/read-catalog.ts';
import { ImportReport, type RefusedImport } from '../../../../shared/catalog/import/report.ts';
import { RowsInMemory } from '../../../../shared/catalog/import/rows.ts';
import { binaryProblem } from '../../../../shared/catalog/import/text.ts';
import type { ImportedProduct } from '../../../../shared/catalog/product-schema.ts';
import { route } from '../../../http/route.ts';

export const tag = 'Import';
const MAX_FILE_BYTES = 5 * 2 ** 20;
// One request's products are all in memory at once, within the 128 MB of a Worker.
const MAX_ROWS = 100_000;
const CHUNK_BYTES = 64 * 1024;

const ImportQuery = ImportOptions.extend({
  dryRun: z.stringbool().default(false).meta({ description: 'Check the file, and write nothing.' }),
});

export const importFile = route(
  {
    method: 'post',
    path: '/v1/admin/imports',
    summary: 'Import a file of products',
    description:
      'The body is a Shopify, WooCommerce or plain CSV file, a Google or Meta merchant feed, or JSON Lines, of up ' +
      'to 5 MB. All of it is written or none. ' +
      'Each product in it is replaced whole; other products, and all sales, stay as they are.',
    access: 'admin',
    query: ImportQuery,
    rawBody: ['text/csv', 'application/xml', 'application/jsonl', 'application/octet-stream'],
    maxBodyBytes: MAX_FILE_BYTES,
    replies: { 200: ImportReport },
    problems: { invalid_file: [422, 'Nothing was imported. `errors` lists the first 100 faults by row and column.'] },
  },
  async ({ c, services, query: { dryRun, ...given }, refuse }) => {
    const refuseFile = (refusal: RefusedImport): Response => refuse('invalid_file', describeRefusal(refusal), refusal);
    const bytes = new Uint8Array(await c.req.arrayBuffer());
    if (wasMangled(c)) return refuseFile({ errors: [{ message: binaryProblem(bytes) ?? MANGLED }], errorCount: 1 });

    const products: ImportedProduct[] = [];
    const { kind, ...outcome } = await readCatalog(chunksOf(bytes), {
      options: { ...given, charset: given.charset ?? declaredCharset(c) },
      runtime: services.runtime,
      maxRows: MAX_ROWS,
      createGroups: () => new RowsInMemory(),
      onProduct: (product) => dryRun || products.push(product),
    });
    if ('errors' in outcome) return refuseFile(outcome);
    const { changed } = dryRun ? { changed: null } : await services.catalog.saveMany(products);
    return { ...outcome, changed };
  },
);

export const importRules = route(
  {
    method: 'get',
    path: '/v1/admin/imports/rules',
    summary: 'Read the rules that a file must meet',
    description: 'For a client that checks a large file itself before it sends the parts.',
    access: 'admin',
    replies: {
      200: z.object({
        productIds: z.enum(['any', 'snowflake']),
        timeZone: z.string(),
        maxBytes: z.int(),
        maxRows: z.int(),
      }),
    },
  },
  ({ services }) => {
    const { productIds, timeZone } = services.runtime.settings;
    return { productIds, timeZone, maxBytes: MAX_FILE_BYTES, maxRows: MAX_ROWS };
  },
);

const MANGLED =
  'The file is not text in the encoding utf-8, which Lambda assumes of a text type. Send it with ' +
  '"Content-Type: application/octet-stream", and set the option "charset" to its encoding, such as windows-1252.';

/** Lambda decodes a body of a text type itself, and puts U+FFFD where the bytes were not UTF-8. */
function wasMangled(c: Context): boolean {
  const event: { isBase64Encoded?: boolean; body?: string } | undefined = c.env?.event;
  return (
    event?.isBase64Encoded === false &&
    /^text\//i.test(c.req.header('Content-Type') ?? '') &&
    event.body?.includes('\ufffd') === true
  );
}

function declaredCharset(c: Context): string | undefined {
  return /;\s*charset="?([\w.:-]{1,40})/i.exec(c.req.header('Content-Type') ?? '')?.[1];
}

function* chunksOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}

function describeRefusal({ errors: [first], errorCount }: RefusedImport): string {
  const others = errorCount > 1 ? ` (and ${errorCount - 1} more)` : '';
  return `Nothing was imported. ${first && describeFinding(first)}${others}`;
}
