import * as z from 'zod';
import { MinorUnits } from '../runtime/fields.ts';

// Not z.url(), which would encode the braces of Stripe's {CHECKOUT_SESSION_ID}.
const ReturnUrl = z
  .string()
  .max(2000)
  .refine((url) => /^https?:\/\/\S+$/.test(url) && URL.canParse(url), 'must be an http:// or https:// address');

export const CheckoutOptions = z
  .strictObject({
    successUrl: ReturnUrl.meta({
      description:
        'Where the shopper goes after paying. `{RESERVATION_ID}`, `{SALE_ID}` and `{RECEIPT}` are filled in.',
    }),
    cancelUrl: ReturnUrl.meta({ description: "Where the page's back link leads." }),
    customerEmail: z.email().max(254),
    shipping: MinorUnits.meta({ description: 'A flat charge for shipping, in place of `shippingRates`.' }),
    shippingRates: z
      .array(z.string().regex(/^shr_\w{1,100}$/, "must be the id of one of Stripe's shipping rates"))
      .max(5),
    shippingCountries: z.array(z.string().regex(/^[A-Z]{2}$/, 'must be a country code such as US')).max(250),
    automaticTax: z.boolean(),
  })
  .partial();
export type CheckoutOptions = z.output<typeof CheckoutOptions>;

export const CheckoutPage = z.object({ url: z.string() });
