// What setting up webhooks takes beyond one call of an SQL function.
import { call } from '../../../shared/postgres/calls.ts';
import { BULK, type Database } from '../../../shared/postgres/database.ts';
import { Fault } from '../../../shared/runtime/fault.ts';
import { signalOnce } from '../../../shared/schedule/job-signal.ts';
import type { Stores } from '../../../shared/stores.ts';
import { urlRefusal } from '../../../shared/webhooks/addresses.ts';
import { WEBHOOK_SETTINGS } from '../../../shared/webhooks/settings.ts';
import { MAX_WEBHOOKS, type Webhook, type WebhookTerms, type WebhookWithSecret } from './webhook-schema.ts';

type Saving =
  | { outcome: 'created' | 'saved'; webhook: WebhookWithSecret }
  | { outcome: 'already_exists' | 'out_of_date' | 'too_many_webhooks' };

export async function saveWebhook(
  stores: Stores,
  id: string,
  { url, events, headers, enabled }: WebhookTerms,
  { onlyNew, revision }: { onlyNew: boolean; revision?: string },
): Promise<Saving> {
  const refusal = urlRefusal(new URL(url), stores.runtime.settings.of(WEBHOOK_SETTINGS).webhookAddresses);
  if (refusal !== undefined) throw new Fault('invalid_input', `In the body: url: ${refusal}`);
  const values = [id, JSON.stringify({ url, events, headers, enabled, revision }), newSecret(), onlyNew, MAX_WEBHOOKS];
  const saving = await call<Saving>(stores.database, 'save_webhook', values, BULK);
  // The job finds out whether it has to poll for this webhook's messages.
  signalOnce(stores, 'deliverWebhooks');
  return saving;
}

/** All of them, or the one with this id. */
export async function readWebhooks(database: Database, id?: string): Promise<Webhook[]> {
  const text = 'select breakwater.webhook_json(w) from breakwater.webhooks w where id = coalesce($1, id) order by id';
  return (await database.query<{ webhook_json: Webhook }>(text, [id])).map((row) => row.webhook_json);
}

export async function forgetOldSecrets(database: Database, id: string): Promise<Webhook | undefined> {
  const text = `update breakwater.webhooks w set retired_secrets = '[]' where id = $1 returning breakwater.webhook_json(w)`;
  return (await database.query<{ webhook_json: Webhook }>(text, [id]))[0]?.webhook_json;
}

export function newSecret(): string {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
}
