import * as z from 'zod';
import { call, list } from '../../../../shared/postgres/calls.ts';
import { BULK } from '../../../../shared/postgres/database.ts';
import { Name } from '../../../../shared/runtime/fields.ts';
import { IdParams, NumberedPage, pageOf, RevisionHeader, STALE_REVISION } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { forgetOldSecrets, newSecret, readWebhooks, saveWebhook } from '../admin.ts';
import {
  MAX_WEBHOOKS,
  MessageState,
  Webhook,
  WebhookAttempt,
  WebhookInput,
  WebhookMessage,
  WebhookWithSecret,
} from '../webhook-schema.ts';

export const tag = 'Webhooks';

// An address may hold a token, and a message a shopper's data, so even reading needs an admin.
const base = { access: 'admin', staff: 'admin' } as const;
const NO_WEBHOOK = { not_found: [404, 'There is no such webhook.'] } as const;
const one = { ...base, path: '/v1/admin/webhooks/{id}', params: IdParams, problems: NO_WEBHOOK } as const;

export const save = route(
  {
    ...one,
    method: 'put',
    summary: 'Create or change a webhook',
    description: 'A change keeps the secret. Switching it on, or moving it, sends at once all that waits for it.',
    headers: z.object({
      ...RevisionHeader,
      'If-None-Match': z.literal('*').optional().meta({ description: 'Only create it.' }),
    }),
    body: WebhookInput,
    replies: { 200: WebhookWithSecret, 201: WebhookWithSecret },
    problems: {
      ...STALE_REVISION,
      already_exists: [412, 'A webhook has this id.'],
      too_many_webhooks: [409, `A shop has ${MAX_WEBHOOKS} webhooks at most.`],
    },
  },
  async ({ services, params, headers, body, json, refuse }) => {
    const conditions = { onlyNew: headers['If-None-Match'] === '*', revision: headers['If-Match'] };
    const result = await saveWebhook(services, params.id, body, conditions);
    return 'webhook' in result
      ? json(result.outcome === 'created' ? 201 : 200, result.webhook)
      : refuse(result.outcome);
  },
);

export const all = route(
  {
    ...base,
    method: 'get',
    path: '/v1/admin/webhooks',
    summary: 'List all webhooks',
    replies: { 200: pageOf(Webhook) },
  },
  async ({ services }) => ({ items: await readWebhooks(services.database), nextCursor: null }),
);

export const read = route(
  { ...one, method: 'get', summary: 'A webhook', replies: { 200: Webhook } },
  async ({ services, params }) => (await readWebhooks(services.database, params.id))[0],
);

export const remove = route(
  { ...one, method: 'delete', summary: 'Delete a webhook, with its messages', replies: { 204: null }, problems: {} },
  ({ services, params }) => call<void>(services.database, 'delete_webhook', [params.id], BULK),
);

export const rotateSecret = route(
  {
    ...one,
    method: 'post',
    path: '/v1/admin/webhooks/{id}/rotate-secret',
    summary: 'Give a webhook a new secret',
    description: 'Messages are signed with the old one too for `overlapSeconds`. After a leak, make that 0.',
    body: z.strictObject({ overlapSeconds: z.int().min(0).max(604_800).default(86_400) }).prefault({}),
    replies: { 200: WebhookWithSecret },
  },
  ({ services, params, body }) =>
    call(services.database, 'rotate_webhook_secret', [params.id, newSecret(), body.overlapSeconds]),
);

export const endOldSecrets = route(
  {
    ...one,
    method: 'delete',
    path: '/v1/admin/webhooks/{id}/old-secrets',
    summary: 'Stop signing with earlier secrets, and keep the present one',
    replies: { 200: Webhook },
  },
  ({ services, params }) => forgetOldSecrets(services.database, params.id),
);

export const test = route(
  {
    ...one,
    method: 'post',
    path: '/v1/admin/webhooks/{id}/test',
    summary: 'Send a message of the type webhook.test',
    replies: { 202: z.object({ messageId: z.uuid() }) },
    problems: { ...NO_WEBHOOK, webhook_disabled: [409, 'The webhook is switched off.'] },
  },
  async ({ services, params, json, refuse }) => {
    type Testing = { outcome: 'queued'; messageId: string } | { outcome: 'not_found' | 'webhook_disabled' };
    const result = await call<Testing>(services.database, 'test_webhook', [params.id]);
    return result.outcome === 'queued' ? json(202, { messageId: result.messageId }) : refuse(result.outcome);
  },
);

export const replay = route(
  {
    ...one,
    method: 'post',
    path: '/v1/admin/webhooks/{id}/replay',
    summary: 'Send a message again, or all that have not been delivered',
    body: z.strictObject({ messageId: z.uuid().optional() }).prefault({}),
    replies: {
      202: z.object({
        replayed: z.int(),
        sending: z.boolean().meta({ description: 'False while the webhook is off: they wait until it is on.' }),
      }),
    },
    problems: { not_found: [404, 'There is no such webhook or message.'] },
  },
  ({ services, params, body }) => call(services.database, 'replay_webhook_messages', [params.id, body.messageId], BULK),
);

export const messages = route(
  {
    ...one,
    method: 'get',
    path: '/v1/admin/webhooks/{id}/messages',
    summary: "A webhook's messages, newest first",
    query: NumberedPage.extend({
      state: MessageState.optional(),
      q: Name.optional().meta({ description: 'The id of a message, or of its order, reservation, entry or sale.' }),
    }),
    replies: { 200: pageOf(WebhookMessage) },
  },
  ({ services, params, query }) => {
    const term = query.q?.trim();
    const values = [params.id, query.state, term, WebhookMessage.shape.id.safeParse(term).data, query.cursor];
    return list(services.database, 'messages_of_webhook', values, query.limit);
  },
);

export const attempts = route(
  {
    ...one,
    method: 'get',
    path: '/v1/admin/webhooks/{id}/attempts',
    summary: "A webhook's attempts, newest first",
    query: NumberedPage.extend({ messageId: z.uuid().optional() }),
    replies: { 200: pageOf(WebhookAttempt) },
  },
  ({ services, params, query }) =>
    list(services.database, 'attempts_of_webhook', [params.id, query.messageId, query.cursor], query.limit),
);
