import type { Line } from '../sales/reservation-schema.ts';
import type { Calls } from './calls.ts';
import type { BodyOf } from './contracts.ts';
import { WAIT_FOR_PAGE } from './payments.ts';
import { type CallOptions, IF_NEW, type KeyedOptions, keyed, PUBLIC } from './requests.ts';

const DRY_RUN = { query: { dryRun: true } };
const RESERVE = 'POST /v1/sales/{id}/reservations';
type ReserveOptions = KeyedOptions & Omit<BodyOf<typeof RESERVE>, 'lines'>;
const CONFIRM = 'POST /v1/reservations/{id}/confirm';
type ConfirmOptions = CallOptions & Omit<BodyOf<typeof CONFIRM>, 'paymentRef'>;

export function sellingCalls(call: Calls) {
  return {
    products: {
      get: call.plain('GET /v1/products/{id}'),
      list: call.query('GET /v1/products'),
      categories: (options?: CallOptions & { cursor?: string }) =>
        call.send('GET /v1/categories', [], { ...options, query: { cursor: options?.cursor } }),
    },
    sales: {
      get: call.plain('GET /v1/sales/{id}', PUBLIC),
      /** With `productId`, that product's sales, each with its items of that product. */
      list: call.query('GET /v1/sales', PUBLIC),
      /** Holds all the lines or none. */
      reserve: (id: string, lines: Line[], { metadata, identity, ...options }: ReserveOptions = {}) =>
        call.send(RESERVE, [id], keyed({ lines, metadata, identity }, options)),
      orders: call.query('GET /v1/sales/{id}/orders'),
    },
    reservations: {
      get: call.plain('GET /v1/reservations/{id}'),
      list: call.query('GET /v1/reservations'),
      extend: call.plain('POST /v1/reservations/{id}/extend'),
      cancel: call.plain('POST /v1/reservations/{id}/cancel'),
      /** Gives Stripe's payment page, and waits its turn for it in a crowd. Only a key may pass a body. */
      checkout: call.body('POST /v1/reservations/{id}/checkout', WAIT_FOR_PAGE),
      /** Needs the server key. Take the money only if it succeeds. */
      handoff: call.body('POST /v1/reservations/{id}/handoff'),
      /** Needs the server key. After either refusal, void the payment, or repay it if it was `captured`. */
      confirm: (id: string, paymentRef: string, { shipping, tax, captured, ...options }: ConfirmOptions = {}) =>
        call.send(CONFIRM, [id], { ...options, body: { paymentRef, shipping, tax, captured } }),
    },
    /** These need the admin key. */
    admin: {
      getProduct: call.plain('GET /v1/admin/products/{id}'),
      /** Drafts too. `q` is a part of the id or the title. */
      listProducts: call.query('GET /v1/admin/products'),
      saveProduct: call.body('PUT /v1/admin/products/{id}'),
      deleteProduct: call.plain('DELETE /v1/admin/products/{id}'),
      saveSale: call.body('PUT /v1/admin/sales/{id}'),
      /** Never overwrites a sale, and is safe to retry. */
      createSale: call.keyed('PUT /v1/admin/sales/{id}', IF_NEW),
      editSale: call.body('PATCH /v1/admin/sales/{id}'),
      /** These two give the sale as it would be, and change nothing. */
      previewNewSale: call.body('PUT /v1/admin/sales/{id}', { ...IF_NEW, ...DRY_RUN }),
      previewEdit: call.body('PATCH /v1/admin/sales/{id}', DRY_RUN),
      endSale: call.plain('POST /v1/admin/sales/{id}/end'),
      deleteSale: call.plain('DELETE /v1/admin/sales/{id}'),
      getSale: call.plain('GET /v1/admin/sales/{id}'),
      /** `q` is text in the id or the title. */
      listSales: call.query('GET /v1/admin/sales'),
      adjustStock: call.keyed('POST /v1/admin/sales/{id}/stock'),
      pause: call.plain('POST /v1/admin/sales/{id}/pause'),
      resume: call.plain('POST /v1/admin/sales/{id}/resume'),
      audit: call.plain('GET /v1/admin/sales/{id}/audit'),
      report: call.plain('GET /v1/admin/sales/{id}/report'),
    },
  };
}
