import * as z from 'zod';
import { Id, Instant } from '../../../shared/runtime/fields.ts';
import { EVENT_TYPES } from '../features.ts';

export const MAX_WEBHOOKS = 20;

const Events = z.array(z.enum(EVENT_TYPES)).min(1, 'must name a type, or be left out for all').max(100).nullable();

export const Webhook = z
  .object({
    id: Id,
    url: z.string(),
    events: Events.meta({ description: 'Null for every type, also those of later releases.' }),
    revision: z.string().meta({ description: 'Changes with its terms and its secret.' }),
    headerNames: z.array(z.string()).meta({ description: 'Their values are never shown.' }),
    oldSecretsUntil: Instant.nullable().meta({ description: 'Until when an earlier secret signs too.' }),
    enabled: z.boolean(),
    disabledReason: z
      .enum(['manual', 'gone', 'failing'])
      .nullable()
      .meta({ description: '`gone` after a 410, and `failing` after three days with no success.' }),
    failingSince: Instant.nullable(),
    pending: z.int().meta({ description: 'Messages that wait to be sent.' }),
    createdAt: Instant,
  })
  .meta({ id: 'Webhook' });
export type Webhook = z.infer<typeof Webhook>;

export const WebhookWithSecret = Webhook.extend({ secret: z.string() }).meta({ id: 'WebhookWithSecret' });
export type WebhookWithSecret = z.infer<typeof WebhookWithSecret>;

const OURS = /^(webhook-|content-|proxy-|(host|connection|expect|keep-alive|te|trailer|transfer-encoding|upgrade)$)/i;

const SecretHeaders = z
  .record(
    z.string(),
    z.string().regex(/^[!-~]([ -~]{0,4094}[!-~])?$/, 'must be one line of ASCII, 4,096 characters at most'),
  )
  .superRefine((headers, { addIssue }) => {
    const names = Object.keys(headers);
    if (names.length > 10) addIssue('must be 10 at most');
    for (const name of names) {
      if (!/^[\w-]{1,100}$/.test(name) || OURS.test(name)) addIssue(`"${name}" is no header that a webhook can set`);
    }
  })
  .meta({ description: 'Such as `Authorization`. Left out, they are kept while the host stays the same.' });

const Terms = z.object({
  url: z.url({ protocol: /^https?$/, normalize: true, error: 'must be an https:// address' }).max(2048),
  events: Events.default(null),
  headers: SecretHeaders.optional(),
  enabled: z.boolean().default(true),
});

/** A reply can be sent back as it is: its other fields are ignored. */
export const WebhookInput = z.strictObject({ ...Webhook.partial().shape, ...Terms.shape }).meta({ id: 'WebhookInput' });
export type WebhookTerms = z.infer<typeof Terms>;

export const MessageState = z.enum(['pending', 'delivered', 'failed']);

export const WebhookMessage = z
  .object({
    id: z.uuid().meta({ description: 'Sent as `webhook-id`.' }),
    type: z.string(),
    data: z.record(z.string(), z.unknown()),
    state: MessageState,
    attempts: z.int().meta({ description: 'Since it was made or last replayed.' }),
    nextAttemptAt: Instant.nullable(),
    createdAt: Instant,
  })
  .meta({ id: 'WebhookMessage' });

export const WebhookAttempt = z
  .object({
    messageId: z.uuid(),
    type: z.string(),
    at: Instant,
    ok: z.boolean(),
    status: z.int().nullable(),
    error: z.string().nullable().meta({ description: 'Why there was no reply.' }),
    durationMs: z.int(),
  })
  .meta({ id: 'WebhookAttempt' });
