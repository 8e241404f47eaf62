import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { LOOPBACK, listen } from '../ports.ts';
import { Account } from './account.ts';
import { stripeApi } from './api.ts';
import { Events } from './events.ts';
import { Gateway } from './gateway.ts';
import { newId } from './objects.ts';
import { paymentPage } from './page.ts';

export interface StandInOptions {
  /** Keeps the account from one run to the next, as the database keeps its orders. */
  file?: string;
  now?: () => number;
}

export interface StripeStandIn {
  /** The settings that point an instance at it. */
  env: Record<string, string>;
  account: Account;
  gateway: Gateway;
  events: Events;
  stop(): void;
}

/** A local Stripe with a payment page, for `dev` and the tests. Set `events.url` once the app is listening. */
export async function startStripeStandIn({ file, now = Date.now }: StandInOptions = {}): Promise<StripeStandIn> {
  const secretKey = newId('sk_test');
  const events = new Events();
  const gateway = new Gateway(now);
  const account = new Account({
    records: file && existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined,
    now,
    pageUrl: (sessionId) => `${url}/pay/${sessionId}`,
    events,
  });
  const app = stripeApi(secretKey, account, gateway, events).route('/', paymentPage(account, events));
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  server.on('request', ({ method }, response) => {
    if (file && method === 'POST') response.on('close', () => save(file, account));
  });
  const url: string = `http://${LOOPBACK}:${await listen(server)}`;
  return {
    env: { STRIPE_API_URL: url, STRIPE_SECRET_KEY: secretKey, STRIPE_WEBHOOK_SECRET: events.secret },
    account,
    gateway,
    events,
    stop() {
      events.url = undefined;
      server.close().closeAllConnections();
    },
  };
}

/** The file appears whole, so that a kill leaves nothing half written. */
function save(file: string, { records }: Account): void {
  writeFileSync(`${file}.new`, JSON.stringify(records));
  renameSync(`${file}.new`, file);
}

/** For `dev`: a stand-in that sends its events to the app, unless the settings name a Stripe already. */
export async function startStripeUnlessSet(
  env: Record<string, string>,
  dataDir: string,
  appUrl: string,
): Promise<StripeStandIn | undefined> {
  if (env.STRIPE_SECRET_KEY && env.STRIPE_WEBHOOK_SECRET) return undefined;
  const standIn = await startStripeStandIn({ file: join(dataDir, 'stripe.json') });
  standIn.events.url = `${appUrl}/v1/payments/stripe/events`;
  // Left to itself, a local Lambda would name the page to come back to with https://.
  const BREAKWATER_PUBLIC_URL = env.BREAKWATER_PUBLIC_URL ?? appUrl;
  // A test key is paced at a third, but the stand-in has a live account's limits.
  const STRIPE_CALLS_PER_SECOND = env.STRIPE_CALLS_PER_SECOND ?? '75';
  return { ...standIn, env: { ...standIn.env, BREAKWATER_PUBLIC_URL, STRIPE_CALLS_PER_SECOND } };
}
