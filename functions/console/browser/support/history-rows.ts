import type { Content } from '../kit/dom.ts';
import { moment, money } from '../kit/format.ts';
import { badge, row, titled } from '../kit/widgets.ts';
import { link } from '../navigation.ts';
import type { Happening } from './history.ts';

const PAYMENT_OUTCOMES = {
  confirmed: 'Accepted',
  hold_lost: 'Refused: it came too late, and the hold was gone',
  already_paid: 'Refused: another payment had paid for the hold',
  wrong_amount: 'Refused: the amount was not that of the hold',
};

export function labelOf(happening: Happening): Content {
  switch (happening.kind) {
    case 'entry':
      return row('Entry', badge(happening.entry.state));
    case 'hold':
      return row('Hold', badge(happening.hold.state));
    case 'payment':
      return row('Payment', badge(happening.payment.outcome));
    case 'order':
      return row('Order', badge(happening.order.paymentState));
    case 'refund':
      return row('Refund', badge(happening.refund.state));
  }
}

export function detailsOf(happening: Happening): Content {
  switch (happening.kind) {
    case 'entry': {
      const { id, saleId, lines } = happening.entry;
      return titled([describeLines(lines), inSale(saleId)], id);
    }
    case 'hold': {
      const { id, saleId, lines, total, currency, expiresAt, state } = happening.hold;
      const expiry = ['held', 'expired'].includes(state) && `until ${moment(expiresAt, 'medium')}`;
      return titled([`${describeLines(lines)} for ${money(total, currency)}`, inSale(saleId)], id, expiry);
    }
    case 'payment': {
      const { paymentRef, outcome, reservationId } = happening.payment;
      return titled(PAYMENT_OUTCOMES[outcome], `reference ${paymentRef}`, `hold ${reservationId}`);
    }
    case 'order': {
      const { id, saleId, lines, total, refundedTotal, currency } = happening.order;
      const refunded = refundedTotal > 0 && `${money(refundedTotal, currency)} refunded`;
      return titled([`${describeLines(lines)} for ${money(total, currency)}`, inSale(saleId)], id, refunded);
    }
    case 'refund': {
      const { orderId, lines, amount, currency, restock, reason, failureReason } = happening.refund;
      const what = [money(amount, currency), lines.length > 0 && ` for ${describeLines(lines)}`];
      return titled(what, `order ${orderId}`, restock && 'back on sale', reason, failureReason);
    }
  }
}

export function lineName({ itemId, title }: { itemId: string; title?: string | null }): string {
  return title ? `${title} (${itemId})` : itemId;
}

function describeLines(lines: { itemId: string; quantity: number }[]): string {
  return lines.map((line) => `${line.quantity} × ${lineName(line)}`).join(', ');
}

function inSale(id: string): Content {
  return [' in ', link(id, 'sale', { id })];
}
