// What a reader relies on, and no snippet shows.
import { env } from 'cloudflare:workers';
import { createServices } from 'breakwater';
import { connectStores, createCache } from 'breakwater/cache';
import type { WebhookEvent } from 'breakwater/client';
import worker from 'breakwater/worker';

connectStores(env);
createServices(env);
createCache({ env });
worker.fetch(new Request(url), env);

// @ts-expect-error A cached value has its loader's type.
(await createCache().getOrSet('user:7', () => loadUser(7))).email;

// @ts-expect-error A result has a value only once `ok` has been checked.
(await breakwater.sales.get('drop')).value;

// @ts-expect-error A sale's event does not carry an order.
export const linesOf = ({ type, data }: WebhookEvent) => type === 'sale.ended' && data.lines;
