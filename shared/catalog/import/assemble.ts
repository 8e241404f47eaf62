import type { Runtime } from '../../runtime/runtime.ts';
import { productIdProblem } from '../product-ids.ts';
import { ProductInput } from '../product-schema.ts';
import type { Cells } from './cells.ts';
import { quote } from './findings.ts';
import type { Intake } from './intake.ts';
import { FIELDS, type Group, MAX_GROUP_ROWS, type Row } from './rows.ts';
import { finishVariants } from './variants.ts';

/** Makes a product of its rows, and holds it to the rules of any other write. Undefined after it has reported why not. */
export function assemble(id: string, rows: Group, intake: Intake, runtime: Runtime): ProductInput | undefined {
  const { cells, layout } = intake;
  const [first, second] = rows;
  if (rows.length > MAX_GROUP_ROWS)
    return cells.fail(first, 'id', `Over ${MAX_GROUP_ROWS} rows have the id ${quote(id)}.`);
  const errorsBefore = cells.errors.count;
  const idProblem = productIdProblem(id, runtime);
  if (idProblem) cells.fail(first, first.id || !first.sku ? 'id' : 'sku', `${quote(id)} will not do. ${idProblem}`);

  if (rows.some((row) => row.product)) {
    if (second) return cells.fail(second, undefined, `The same product as in row ${first.number}.`);
    return idProblem ? undefined : check({ currency: cells.options.currency, ...first.product }, () => first, cells);
  }

  const currency = cells.currency(rows);
  const draft = currency && layout.format.draft(rows, currency, cells);
  if (!draft) return undefined;
  if (draft.title === undefined) cells.fail(first, 'title', `The product ${quote(id)} has no title.`);
  const variants = finishVariants(draft.variants, cells);
  const product = { ...draft, currency: currency.code, images: [...new Set(draft.images)], variants };
  if (cells.errors.count > errorsBefore) return undefined;
  const titleRow = rows.find((row) => row.title === draft.title) ?? first;
  return check(product, (variantAt) => draft.variants[variantAt]?.row ?? titleRow, cells);
}

function check(input: object, rowOf: (variantAt: number) => Row, cells: Cells): ProductInput | undefined {
  const { data, error } = ProductInput.safeParse(input);
  if (data) return data;
  for (const { path, message } of error.issues) {
    const [key, variantAt, variantKey] = path;
    const isOfVariant = key === 'variants' && typeof variantAt === 'number';
    const row = rowOf(isOfVariant ? variantAt : -1);
    const name = isOfVariant ? (variantKey === 'id' ? 'variantId' : variantKey) : key;
    const field = row.product ? undefined : FIELDS.find((field) => field === name);
    const subject = row.product ? path.join('.') : String(name ?? '');
    cells.fail(row, field, subject ? `${subject}: ${message}` : message);
  }
  return undefined;
}
