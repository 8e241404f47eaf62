import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { describeFinding, type Finding } from '../../shared/catalog/import/findings.ts';
import { ImportOptions } from '../../shared/catalog/import/options.ts';
import { describeIssues } from '../../shared/runtime/fields.ts';
import { Runtime } from '../../shared/runtime/runtime.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { connectAdminApi, TARGET_HELP, targetIn } from '../admin-api.ts';
import { Failure, UsageFailure } from '../failure.ts';
import { Flags } from '../flags.ts';
import { Batches } from '../import/batches.ts';
import { checkFile } from '../import/check-file.ts';
import { Progress } from '../import/progress.ts';
import { stopSignal } from '../stop-signal.ts';

export const help = `Usage: breakwater import FILE [flags]

Checks all of a Shopify, WooCommerce or plain CSV file, a Google or Meta merchant feed, or JSON Lines,
and then sends it in batches.
Each product in the file is replaced whole. Other products, and all sales, stay as they are.

  --currency CODE   the currency of rows that name none, such as USD
  --dry-run         check the file, and write nothing
  --columns LIST    which header holds which field: "id:Artikel,title:Name,price:Preis"
  --ignore LIST     headers of columns to leave out: "Discount,On sale"
  --format NAME     shopify, woocommerce, feed or plain (told by the header)
  --time-zone NAME  of the file's dates, such as Europe/Berlin (the shop's)
  --decimal MARK    point or comma (the one that the file's prices show)
  --charset NAME    the file's encoding, such as windows-1252 (utf-8)
${TARGET_HELP}`;

const READING_FLAGS = ['currency', 'columns', 'ignore', 'format', 'decimal', 'charset'];

export async function run(args: string[]): Promise<number> {
  const flags = new Flags(args, help, { allowPositionals: true });
  const [path, ...others] = flags.positionals;
  if (path === undefined || others.length > 0) throw new UsageFailure('Name one file to import.');
  const isDryRun = flags.has('dry-run');
  const given = Object.fromEntries(READING_FLAGS.map((name) => [name, flags.text(name)]));
  const { data: options, error } = ImportOptions.safeParse({ ...given, timeZone: flags.text('time-zone') });
  if (!options) throw new UsageFailure(`--${describeIssues(error).join('\n--').replace('timeZone', 'time-zone')}`);

  // The file is held to the deployment's own rule for ids, or a batch could be refused after others were written.
  const api = connectAdminApi(targetIn(flags));
  const rules = await api.call<{ productIds: string; timeZone: string }>('GET', '/v1/admin/imports/rules');
  const runtime = new Runtime(
    readSettings({ BREAKWATER_PRODUCT_IDS: rules.productIds, BREAKWATER_TIME_ZONE: rules.timeZone }),
  );

  // Little is live at any time, but on a large machine V8 would let hundreds of megabytes of garbage pile up.
  setFlagsFromString('--optimize-for-size');
  const signal = stopSignal();
  const progress = new Progress(process.stderr);
  const scratchDir = await mkdtemp(join(tmpdir(), 'breakwater-import-'));
  try {
    const batches = new Batches(scratchDir);
    const outcome = await checkFile(path, {
      options,
      runtime,
      scratchDir,
      onProduct: (product) => isDryRun || batches.add(product),
      onProgress(stage, share) {
        if (signal.aborted) throw new Failure('Stopped. Nothing was imported.');
        progress.show(stage, share);
      },
    });
    progress.clear();
    if (outcome.kind === 'invalid') {
      printFindings('error', outcome.errors, outcome.errorCount);
      console.error('Nothing was imported.');
      return 1;
    }

    printFindings('warning', outcome.warnings, outcome.warningCount);
    const contents = `${countOf(outcome.products, 'product')} with ${countOf(outcome.variants, 'variant')}`;
    const drafts = outcome.drafts > 0 ? ` Shoppers will not see ${countOf(outcome.drafts, 'draft')}.` : '';
    if (isDryRun) {
      console.log(`The file is valid (${outcome.format}): ${contents}.${drafts} Nothing was written.`);
      return 0;
    }
    const changed = await batches.sendTo(api, signal, (share) => progress.show('Sending', share));
    progress.clear();
    console.log(`Imported ${contents} (${outcome.format}); ${changed.toLocaleString('en')} new or changed.${drafts}`);
    return 0;
  } finally {
    progress.clear();
    await rm(scratchDir, { recursive: true, force: true });
  }
}

function printFindings(kind: string, listed: Finding[], count: number): void {
  for (const finding of listed) console.error(`${kind}: ${withFlags(describeFinding(finding))}`);
  if (count > listed.length) console.error(`... and ${countOf(count - listed.length, `more ${kind}`)}.`);
}

/** The importer names its options as the API does. */
function withFlags(message: string): string {
  return message.replace(/the option "(\w+)"/g, '--$1');
}

function countOf(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
