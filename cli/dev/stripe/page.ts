import { Hono } from 'hono';
import { html } from 'hono/html';
import { decimalsOf } from '../../../shared/catalog/import/currencies.ts';
import { fromStripeAmount } from '../../../shared/payments/stripe/amounts.ts';
import { sleep } from '../../../shared/runtime/time.ts';
import type { Account } from './account.ts';
import type { Events } from './events.ts';
import { ApiError, type Session } from './objects.ts';
import type { SessionParams } from './params.ts';

/** Stripe holds the shopper back until its webhook is answered, for a while. */
const MAX_RETURN_DELAY_MS = 3000;

type Markup = ReturnType<typeof html>;

/** The page that a session's `url` leads to. */
export function paymentPage(account: Account, events: Events): Hono {
  return new Hono()
    .get('/pay/:id', (c) => {
      const session = account.session(c.req.param('id'));
      const { params } = account.records.sessions[session.id] as { params: SessionParams };
      if (session.status === 'open') return c.html(layout(bill(session, params)));
      return c.html(layout(notice(`This checkout is ${session.status}.`)), 410);
    })
    .post('/pay/:id', async (c) => {
      const { id, success_url } = account.session(c.req.param('id'));
      account.pay(id);
      await Promise.race([events.sent(), sleep(MAX_RETURN_DELAY_MS)]);
      return c.redirect(String(success_url).replace('{CHECKOUT_SESSION_ID}', id), 303);
    })
    .onError((error, c) => c.html(layout(notice(error.message)), error instanceof ApiError ? 410 : 500));
}

function bill({ currency, total_details, amount_total, cancel_url }: Session, { line_items }: SessionParams): Markup {
  const code = currency.toUpperCase();
  const format = new Intl.NumberFormat('en', { style: 'currency', currency });
  const money = (amount: number): string => format.format(fromStripeAmount(amount, code) / 10 ** decimalsOf(code));
  const row = (name: string, amount: number): Markup => html`<tr><td>${name}</td><td>${money(amount)}</td></tr>`;
  return html`
    <table>
      ${line_items.map(({ quantity, price_data: { product_data, unit_amount } }) =>
        row(`${quantity} × ${product_data.name}`, quantity * unit_amount),
      )}
      ${total_details.amount_shipping > 0 && row('Shipping', total_details.amount_shipping)}
      ${total_details.amount_tax > 0 && row('Tax', total_details.amount_tax)}
    </table>
    <form method="post"><button>Pay ${money(amount_total)}</button></form>
    ${cancel_url && html`<p><a href="${cancel_url}">Back to the shop</a></p>`}`;
}

function notice(text: string): Markup {
  return html`<p role="alert">${text}</p>`;
}

function layout(content: Markup): Markup {
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Test payment</title>
      <style>
        :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
        main { max-width: 26rem; margin: 10vh auto; padding: 0 1rem; }
        table { width: 100%; margin: 1.5rem 0; border-collapse: collapse; }
        td { padding: 0.6rem 0; border-bottom: 1px solid #8884; }
        td + td { text-align: right; }
        button { width: 100%; padding: 0.8rem; border: 0; border-radius: 6px; background: #1d4ed8; color: #fff; font: inherit; cursor: pointer; }
      </style>
      <main>
        <h1>Test payment</h1>
        <p>This page stands in for Stripe Checkout. It takes no card and moves no money.</p>
        ${content}
      </main>
    </html>`;
}
