import type { Order } from '../../../../shared/client/client.ts';
import { api, once } from '../api.ts';
import { button, confirmed, form } from '../kit/actions.ts';
import { amountField, checkField, InputError, inputs, integerField, optional, textField } from '../kit/fields.ts';
import { money, total } from '../kit/format.ts';
import { card, muted, row } from '../kit/widgets.ts';
import { lineName } from './history-rows.ts';

/** It starts out as a refund of all that is left. `onDone` gets the amount in words, or nothing if it was given up. */
export function refundForm(order: Order, onDone: (refunded?: string) => Promise<void>): HTMLElement {
  const { id, currency } = order;
  const lines = order.lines
    .filter(({ quantity, refunded }) => refunded < quantity)
    .map((line) => {
      const left = line.quantity - line.refunded;
      return { ...line, left, ...integerField(`Units of ${lineName(line)}`, line.itemId, left) };
    });
  const [shippingLeft, taxLeft] = [order.shipping - order.refundedShipping, order.tax - order.refundedTax];
  const shipping = amountField('Shipping', 'shipping', () => currency, shippingLeft);
  const tax = amountField('Tax', 'tax', () => currency, taxLeft);
  const restock = checkField('Put the units back on sale', 'restock');
  const reason = optional(textField('Reason', 'reason', { maxlength: 500 }));

  function unitsOf({ read, left, control }: (typeof lines)[number]): number {
    if (read() < 0 || read() > left) throw new InputError(control, `must be from 0 to ${left}`);
    return read();
  }

  async function refund(): Promise<void> {
    const units = lines
      .map((line) => ({ itemId: line.itemId, quantity: unitsOf(line) }))
      .filter(({ quantity }) => quantity > 0);
    const charges = { shipping: shipping.read(), tax: tax.read() };
    if (units.length + charges.shipping + charges.tax === 0) throw new Error('Choose something to refund.');
    const amount = money(
      total(lines.map((line) => line.read() * line.price)) + charges.shipping + charges.tax,
      currency,
    );
    const repayment = order.provider
      ? 'Stripe sends it back to the shopper.'
      : 'This records it. Repay it at your payment provider.';
    if (!(await confirmed(`Refund ${amount}?`, `${repayment} It cannot be undone.`, `Refund ${amount}`))) return;
    const request = {
      ...(units.length > 0 && { lines: units, restock: restock.read() }),
      ...charges,
      reason: reason.read(),
    };
    await once([id, request], (options) => api.orders.refund(id, request, options));
    await onDone(amount);
  }

  return card(
    'Refund',
    muted(`Order ${id}, of which ${money(order.total - order.refundedTotal, currency)} is left.`),
    form(
      inputs(lines, shippingLeft > 0 && shipping, taxLeft > 0 && tax),
      reason,
      lines.length > 0 && restock,
      row(
        button('Review refund', refund, { class: 'primary' }),
        button('Close', () => onDone()),
      ),
    ),
  );
}
