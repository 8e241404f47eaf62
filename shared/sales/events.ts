import type { Order, Refund } from './order-schema.ts';
import type { RefundDue } from './refunds-due.ts';
import type { Reservation } from './reservation-schema.ts';
import type { SaleRecord } from './sale-records.ts';

export const SALE_EVENTS = {
  'order.created': {} as Order,
  'order.paid': {} as Order,
  'order.refunded': {} as Order & { refund: Refund },
  'order.disputed': {} as Order,
  'refund.failed': {} as Order & { refund: Refund },
  'payment.refund_due': {} as RefundDue,
  'reservation.expired': {} as Reservation,
  'reservation.cancelled': {} as Reservation,
  'sale.sold_out': {} as SaleRecord,
  'sale.ended': {} as SaleRecord,
};
