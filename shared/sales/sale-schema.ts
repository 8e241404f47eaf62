import * as z from 'zod';
import { Currency, Id, Ignored, Instant, MinorUnits, Moment, Name, patchOf } from '../runtime/fields.ts';
import { QueueStatus, QueueTerms, windowFaults } from './queue-terms.ts';
import { RefundsDue } from './refunds-due.ts';

const MAX_STOCK = 1e9;
const DAY_SECONDS = 86_400;

const counts = { stock: z.int(), available: z.int(), held: z.int(), sold: z.int() };

const ignoredCounts = { stock: Ignored, available: Ignored, held: Ignored, sold: Ignored };
const ignoredFields = {
  ...ignoredCounts,
  id: Ignored,
  state: Ignored,
  serverTime: Ignored,
  paused: Ignored,
  revision: Ignored,
  deletable: Ignored,
  guestEmails: Ignored,
};

const Options = z
  .record(z.string().max(255), z.string().max(255))
  .refine((options) => Object.keys(options).length <= 20, 'must have 20 options at most');

const itemFields = {
  id: Id,
  productId: Id.nullable().default(null),
  variantId: Id.nullable().default(null),
  title: z
    .string()
    .min(1)
    .max(500)
    .nullable()
    .default(null)
    .meta({ description: "By default the catalogue's. An item with its own title needs no product there." }),
  sku: z.string().max(255).nullable().default(null),
  options: Options.nullable().default(null),
  price: MinorUnits,
  initialStock: z.int().min(0).max(MAX_STOCK),
};

const ItemInput = z
  .strictObject({ ...itemFields, ...ignoredCounts })
  .refine(
    ({ title, productId, variantId }) => title !== null || (productId !== null && variantId !== null),
    'needs a productId and a variantId, or a title of its own',
  );

// sql/admit_shopper.sql applies it.
const Eligibility = z
  .strictObject({
    claim: z
      .strictObject({ name: Name, value: z.union([Name, z.number(), z.boolean()]).default(true) })
      .nullable()
      .default(null)
      .meta({ description: "The shopper's JWT must have this value in that claim, alone or in a list." }),
    allowlist: z.boolean().default(false).meta({ description: "Only the shoppers on the sale's list." }),
    onePerIdentity: z.boolean().default(false).meta({ description: 'Each needs an identity that no other has used.' }),
    identityClaim: Name.default('identity').meta({ description: 'Where a JWT has the identity.' }),
    maxPerAddress: z.int().min(1).max(10_000).nullable().default(null).meta({ description: 'In shoppers.' }),
  })
  .meta({ id: 'Eligibility' });

const fields = {
  title: z.string().min(1).max(255).nullable().default(null),
  visibleAt: Moment.nullable().default(null).meta({ description: 'Until then the public is told 404.' }),
  startsAt: Moment,
  endsAt: Moment,
  currency: Currency,
  limitPerShopper: z.int().min(1).max(1e6).default(1).meta({ description: 'Units held or bought, over all items.' }),
  limitGroup: Id.nullable()
    .default(null)
    .meta({ description: "Sales with the same name here count a shopper's units together." }),
  holdSeconds: z.int().min(1).max(DAY_SECONDS).default(300),
  extensionSeconds: z
    .int()
    .min(0)
    .max(DAY_SECONDS)
    .default(120)
    .meta({ description: "What a hold's one extension adds. 0 allows none." }),
  maxAbandonedHolds: z
    .int()
    .min(1)
    .max(10_000)
    .default(10)
    .meta({ description: 'A shopper who has cancelled this many holds, or let them expire, gets no more.' }),
  rehearsal: z.boolean().default(false).meta({ description: 'A scratch sale: in no list, feed or statistics.' }),
  queue: QueueTerms.nullable().default(null),
  eligibility: Eligibility.nullable().default(null),
  guests: z.boolean().default(false).meta({ description: 'Anyone may take part, with no account.' }),
  checkoutUrl: z
    .url({ protocol: /^https?$/, error: 'must be a whole http or https address' })
    .max(2048)
    .nullable()
    .default(null)
    .meta({ description: 'Where a winner goes to pay, in place of Stripe. `{RESERVATION_ID}` is filled in.' }),
  items: z.array(ItemInput).min(1).max(500),
};

export const SaleInput = z
  .strictObject({ ...fields, ...ignoredFields })
  .superRefine((terms, context) => {
    const { visibleAt, startsAt, endsAt, limitPerShopper, items } = terms;
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (endsAt <= startsAt) refuse('endsAt', 'must be after startsAt');
    // A sale that was ended before it showed keeps its visibleAt, and so stays hidden.
    if (visibleAt !== null && visibleAt > startsAt && endsAt > String(terms.serverTime ?? '')) {
      refuse('visibleAt', 'must not be after startsAt');
    }
    if (terms.queue !== null && endsAt > String(terms.serverTime ?? '')) {
      for (const [field, message] of windowFaults(terms.queue, terms)) refuse(`queue.${field}`, message);
    }
    if (terms.serverTime === undefined) {
      for (const field of Object.keys(ignoredFields)) if (field in terms) refuse(field, 'cannot be set');
      if (items.some((item) => Object.keys(counts).some((count) => count in item))) {
        refuse('items', 'take initialStock, and none of stock, available, held and sold');
      }
    }
    if (new Set(items.map(({ id }) => id)).size < items.length) refuse('items', 'must have distinct ids');
    if (items.some(({ price }) => price * limitPerShopper > Number.MAX_SAFE_INTEGER)) {
      refuse('limitPerShopper', 'times a price must stay under 2^53, so that totals are exact');
    }
  })
  .meta({ id: 'SaleInput' });
export type SaleInput = z.output<typeof SaleInput>;

/** Any of the terms. One that is left out keeps its value, where in a PUT it takes its default. */
export const SalePatch = patchOf({
  ...fields,
  queue: patchOf(QueueTerms.shape).nullable(),
  eligibility: patchOf(Eligibility.shape).nullable(),
}).meta({ id: 'SalePatch' });
export type SalePatch = Partial<Pick<z.input<typeof SaleInput>, keyof typeof fields>>;

/** The queue and the eligibility are patched field by field, so that changing one cannot switch a safeguard off. */
export function patched(sale: Sale, patch: SalePatch): object {
  const merged = (name: 'queue' | 'eligibility'): object | null =>
    patch[name] === undefined ? sale[name] : patch[name] && { ...sale[name], ...patch[name] };
  return { ...sale, ...patch, queue: merged('queue'), eligibility: merged('eligibility') };
}

export const StockChange = z.strictObject({
  itemId: Id,
  delta: z
    .int()
    .min(-MAX_STOCK)
    .max(MAX_STOCK)
    .refine((delta) => delta !== 0, 'must not be 0'),
  reason: z.string().min(1).max(500),
});
export type StockChange = z.output<typeof StockChange>;

export const SaleState = z.enum(['upcoming', 'open', 'paused', 'ended']);

/** What the public sees of a sale. */
export const SaleStatus = z
  .object({
    id: Id,
    title: z.string().nullable(),
    state: SaleState,
    serverTime: Instant,
    startsAt: Instant,
    endsAt: Instant,
    currency: Currency,
    limitPerShopper: z.int(),
    holdSeconds: z.int(),
    extensionSeconds: z.int(),
    ...counts,
    items: z.array(z.object({ ...itemFields, ...counts })),
    queue: QueueStatus.nullable(),
    eligibility: Eligibility.nullable(),
    guests: z.boolean(),
    guestEmails: z.boolean().meta({ description: 'It has guests, and a webhook gets `entry.offered`.' }),
    checkoutUrl: z.string().nullable(),
  })
  .meta({ id: 'SaleStatus' });
export type SaleStatus = z.output<typeof SaleStatus>;

export const SaleSummary = SaleStatus.omit({
  items: true,
  queue: true,
  eligibility: true,
  guests: true,
  guestEmails: true,
  checkoutUrl: true,
}).meta({
  id: 'SaleSummary',
});
export type SaleSummary = z.output<typeof SaleSummary>;

/** A list has items only if it was asked for a product, and then only that product's. */
export const ListedSale = SaleSummary.extend({ items: SaleStatus.shape.items.optional() }).meta({ id: 'ListedSale' });
export type ListedSale = z.output<typeof ListedSale>;

export const Sale = SaleStatus.extend({
  visibleAt: Instant.nullable(),
  paused: z.boolean(),
  rehearsal: z.boolean(),
  maxAbandonedHolds: z.int(),
  limitGroup: Id.nullable(),
  revision: z.int().meta({ description: 'Rises with each change of the terms.' }),
  deletable: z.boolean().meta({ description: 'It is a rehearsal, or has never had a hold and no entry waits.' }),
}).meta({ id: 'Sale' });
export type Sale = z.output<typeof Sale>;

export const Audit = z
  .object({
    ok: z.boolean(),
    items: z.array(z.object({ id: Id, ...counts })),
    problems: z.array(z.string()).meta({ description: 'Up to 100 of each kind.' }),
    refundsDue: RefundsDue,
  })
  .meta({ id: 'Audit' });
export type Audit = z.output<typeof Audit>;

export const Movement = z
  .object({
    id: z.string(),
    itemId: Id,
    kind: z.enum(['stocked', 'adjusted', 'held', 'expired', 'cancelled', 'sold', 'restocked']),
    stockDelta: z.int(),
    heldDelta: z.int(),
    soldDelta: z.int(),
    reservationId: z.string().nullable(),
    reason: z.string().nullable(),
    createdAt: Instant,
  })
  .meta({ id: 'Movement' });
export type Movement = z.output<typeof Movement>;
