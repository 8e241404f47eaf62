import type { KeyedOptions, Result, Sale } from '../../../../shared/client/client.ts';
import type { BodyOf } from '../../../../shared/client/contracts.ts';
import { api } from '../api.ts';
import { Actions, Button, write } from '../kit/actions.tsx';
import { accepted, saved } from '../kit/errors.ts';
import { shown, useRead } from '../kit/reads.tsx';
import { type Content, Heading, notice } from '../kit/widgets.tsx';
import { goTo, link, type Visit } from '../navigation.tsx';
import { type SaleForm, useSaleForm } from './sale-form.tsx';
import { draftWarnings, review } from './sale-review.tsx';

type AllTerms = BodyOf<'PUT /v1/admin/sales/{id}'>;
type Request = ReturnType<SaleForm['read']>;

export function NewSalePage({ query }: Visit): Content {
  return [<Heading title="New sale" />, <Editor step={query.step} />];
}

export function EditSalePage({ query: { id = '', step } }: Visit): Content {
  const sale = useRead(() => accepted(api.admin.getSale(id)), []);
  return [<Heading title="Edit sale" />, shown(sale, (value) => <Editor sale={value} step={step} />)];
}

/** Two steps, each with its address: the fields, and then a review, from which alone the sale is saved. */
function Editor({ sale, step }: { sale?: Sale; step?: string }): Content {
  const form = useSaleForm(sale);
  const page = sale ? 'edit-sale' : 'new-sale';

  async function check(): Promise<Content> {
    if (sale && !form.isChanged) return notice('info', 'Nothing has changed.');
    await preview(form.read(), sale);
    goTo(page, { id: sale?.id, step: 'review' });
  }

  function cancel(): void {
    form.reset();
    goTo(sale ? 'sale' : 'sales', { id: sale?.id });
  }

  const back = link('Back', page, { id: sale?.id }, 'button');
  if (step === 'review' && form.isChanged) return <Review sale={sale} form={form} back={back} />;
  return (
    <Actions>
      {form.view}
      <div class="row">
        <Button label="Review" run={check} kind="primary" />
        <Button label="Cancel" run={cancel} />
      </div>
    </Actions>
  );
}

/** It shows the sale that the server would make of the form. */
function Review({ sale, form, back }: { sale?: Sale; form: SaleForm; back: Content }): Content {
  const read = useRead(async () => {
    const request = form.read();
    const after = await preview(request, sale);
    return { request, before: sale, after, warnings: await draftWarnings(request.terms.items ?? []) };
  }, [sale?.revision]);

  async function save({ request, before }: NonNullable<typeof read.value>): Promise<void> {
    const isThere = async (): Promise<boolean> => has(await accepted(api.admin.getSale(request.id)), request.terms);
    await saved(
      write((options) => send(request, before, options)),
      isThere,
    );
    form.reset();
    goTo('sale', { id: request.id });
  }

  const { value } = read;
  return (
    <Actions>
      {shown(read, ({ before, after, warnings }) => review(before, after, warnings))}
      <div class="row">
        {value && <Button label={sale ? 'Save changes' : 'Create sale'} run={() => save(value)} kind="primary" />}
        {back}
      </div>
    </Actions>
  );
}

function preview({ id, terms }: Request, sale: Sale | undefined): Promise<Sale> {
  const sent = sale ? api.admin.previewEdit(id, terms) : api.admin.previewNewSale(id, terms as AllTerms);
  return accepted(sent, { sale_exists: 'id: is taken by another sale' });
}

function send({ id, terms }: Request, sale: Sale | undefined, options: KeyedOptions): Promise<Result<Sale, string>> {
  if (!sale) return api.admin.createSale(id, terms as AllTerms, options);
  return api.admin.editSale(id, terms, { ...options, ifMatch: sale.revision });
}

/** Whether a record has all that was asked of it. */
function has(record: unknown, asked: unknown): boolean {
  if (typeof asked !== 'object' || asked === null || typeof record !== 'object' || record === null)
    return record === asked;
  if (Array.isArray(asked) && asked.length !== (record as unknown[]).length) return false;
  return Object.entries(asked).every(([name, value]) => has((record as Record<string, unknown>)[name], value));
}
