import type { ValueOf } from './contracts.ts';

export type Webhook = ValueOf<'GET /v1/admin/webhooks/{id}'>;
export type WebhookWithSecret = ValueOf<'PUT /v1/admin/webhooks/{id}'>;
export type WebhookMessage = ValueOf<'GET /v1/admin/webhooks/{id}/messages'>['items'][number];
export type WebhookAttempt = ValueOf<'GET /v1/admin/webhooks/{id}/attempts'>['items'][number];

type FeatureEvent = import('../../functions/features/features.ts').FeatureEvent;

export type EventType = FeatureEvent['type'];

/** The body of a webhook's message. Checking `type` narrows `data`. */
export type WebhookEvent = FeatureEvent | { type: 'webhook.test'; timestamp: string; data: { webhookId: string } };
