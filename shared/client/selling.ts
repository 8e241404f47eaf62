import type * as z from 'zod';
import type { Product, ProductInput } from '../catalog/product-schema.ts';
import type { Ineligible } from '../queue/applicant.ts';
import type { Order } from '../sales/order-schema.ts';
import type { Page } from '../sales/pages.ts';
import type { Line, Metadata, Reservation } from '../sales/reservation-schema.ts';
import type { Audit, ListedSale, Sale, SaleInput, SalePatch, SaleStatus, StockChange } from '../sales/sale-schema.ts';
import { type HoldPaymentCalls, holdPaymentCalls } from './payments.ts';
import { at, type CallOptions, type KeyedOptions, keyed, type PageQuery } from './requests.ts';
import type { Answer } from './results.ts';
import type { Send } from './transport.ts';

type KeyReused = 'idempotency_key_reused';
type NoStock = 'sold_out' | 'all_held' | 'queue_required' | 'unknown_item';
type BadTerms = 'unsafe_edit' | 'unknown_product';
type NotOpen = 'not_started' | 'paused' | 'ended';

export interface Category {
  name: string;
  path: string;
  count: number;
  children: Category[];
}

export interface SellingCalls {
  products: {
    get(id: string, options?: CallOptions): Answer<Product>;
    list(
      query?: PageQuery & { category?: string; ids?: string[] },
      options?: CallOptions,
    ): Answer<Page<Product>, 'bad_cursor' | 'too_large'>;
    categories(options?: CallOptions & { cursor?: string }): Answer<Page<Category>>;
  };
  sales: {
    get(id: string, options?: CallOptions): Answer<SaleStatus>;
    /** With `productId`, that product's sales, each with its items of that product. */
    list(query?: PageQuery & { productId?: string }, options?: CallOptions): Answer<Page<ListedSale>>;
    /** Holds all the lines or none. */
    reserve(
      id: string,
      lines: Line[],
      options?: KeyedOptions & { metadata?: Metadata; identity?: string },
    ): Answer<Reservation, NoStock | Ineligible['outcome'] | NotOpen | KeyReused | 'limit_reached' | 'too_many_holds'>;
    orders(id: string, query?: PageQuery, options?: CallOptions): Answer<Page<Order>>;
  };
  reservations: HoldPaymentCalls & {
    get(id: string, options?: CallOptions): Answer<Reservation>;
    list(query?: PageQuery, options?: CallOptions): Answer<Page<Reservation>>;
    extend(id: string, options?: CallOptions): Answer<Reservation, 'already_paid' | 'not_held' | 'not_extendable'>;
    cancel(id: string, options?: CallOptions): Answer<Reservation, 'already_paid'>;
  };
  /** These need the admin key. */
  admin: {
    getProduct(id: string, options?: CallOptions): Answer<Product>;
    /** Drafts too. `q` is a part of the id or the title. */
    listProducts(query?: PageQuery & { q?: string }, options?: CallOptions): Answer<Page<Product>>;
    saveProduct(id: string, product: z.input<typeof ProductInput>, options?: CallOptions): Answer<Product>;
    deleteProduct(id: string, options?: CallOptions): Answer<undefined>;
    saveSale(id: string, sale: z.input<typeof SaleInput>, options?: CallOptions): Answer<Sale, BadTerms>;
    /** Never overwrites a sale, and is safe to retry. */
    createSale(
      id: string,
      sale: z.input<typeof SaleInput>,
      options?: KeyedOptions,
    ): Answer<Sale, BadTerms | 'sale_exists'>;
    editSale(id: string, changes: SalePatch, options?: CallOptions): Answer<Sale, BadTerms>;
    endSale(id: string, options?: CallOptions): Answer<Sale>;
    deleteSale(id: string, options?: CallOptions): Answer<undefined, 'sale_in_use'>;
    getSale(id: string, options?: CallOptions): Answer<Sale>;
    /** `q` is text in the id or the title. */
    listSales(
      query?: PageQuery & { state?: string | Sale['state'][]; q?: string },
      options?: CallOptions,
    ): Answer<Page<Sale>>;
    adjustStock(
      id: string,
      change: StockChange,
      options?: KeyedOptions,
    ): Answer<Sale, KeyReused | 'unknown_item' | 'cut_too_large' | 'stock_too_large'>;
    pause(id: string, options?: CallOptions): Answer<Sale>;
    resume(id: string, options?: CallOptions): Answer<Sale>;
    audit(id: string, options?: CallOptions): Answer<Audit>;
  };
}

export function sellingCalls(send: Send): SellingCalls {
  return {
    products: {
      get: (id, options) => send('GET', at`/v1/products/${id}`, options),
      list: (query, options) => send('GET', '/v1/products', { ...options, query }),
      categories: (options) => send('GET', '/v1/categories', { ...options, query: { cursor: options?.cursor } }),
    },
    sales: {
      get: (id, options) => send('GET', at`/v1/sales/${id}`, { ...options, anonymous: true }),
      list: (query, options) => send('GET', '/v1/sales', { ...options, query, anonymous: true }),
      reserve: (id, lines, options) =>
        send(
          'POST',
          at`/v1/sales/${id}/reservations`,
          keyed({ lines, metadata: options?.metadata, identity: options?.identity }, options),
        ),
      orders: (id, query, options) => send('GET', at`/v1/sales/${id}/orders`, { ...options, query }),
    },
    reservations: {
      get: (id, options) => send('GET', at`/v1/reservations/${id}`, options),
      list: (query, options) => send('GET', '/v1/reservations', { ...options, query }),
      extend: (id, options) => send('POST', at`/v1/reservations/${id}/extend`, options),
      cancel: (id, options) => send('POST', at`/v1/reservations/${id}/cancel`, options),
      ...holdPaymentCalls(send),
    },
    admin: {
      getProduct: (id, options) => send('GET', at`/v1/admin/products/${id}`, options),
      listProducts: (query, options) => send('GET', '/v1/admin/products', { ...options, query }),
      saveProduct: (id, body, options) => send('PUT', at`/v1/admin/products/${id}`, { ...options, body }),
      deleteProduct: (id, options) => send('DELETE', at`/v1/admin/products/${id}`, options),
      saveSale: (id, body, options) => send('PUT', at`/v1/admin/sales/${id}`, { ...options, body }),
      createSale: (id, body, options) =>
        send('PUT', at`/v1/admin/sales/${id}`, { ...keyed(body, options), headers: { 'If-None-Match': '*' } }),
      editSale: (id, body, options) => send('PATCH', at`/v1/admin/sales/${id}`, { ...options, body }),
      endSale: (id, options) => send('POST', at`/v1/admin/sales/${id}/end`, options),
      deleteSale: (id, options) => send('DELETE', at`/v1/admin/sales/${id}`, options),
      getSale: (id, options) => send('GET', at`/v1/admin/sales/${id}`, options),
      listSales: (query, options) => send('GET', '/v1/admin/sales', { ...options, query }),
      adjustStock: (id, change, options) => send('POST', at`/v1/admin/sales/${id}/stock`, keyed(change, options)),
      pause: (id, options) => send('POST', at`/v1/admin/sales/${id}/pause`, options),
      resume: (id, options) => send('POST', at`/v1/admin/sales/${id}/resume`, options),
      audit: (id, options) => send('GET', at`/v1/admin/sales/${id}/audit`, options),
    },
  };
}
