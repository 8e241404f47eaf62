import type { AuditFilter } from '../operations/audit-log.ts';
import type { AuditEntry, Key, NewKey } from '../operations/operations-schema.ts';
import type { KeyHolder } from '../operations/roles.ts';
import type { Page } from '../sales/pages.ts';
import type { EventType } from '../webhooks/event-types.ts';
import type { Webhook, WebhookAttempt, WebhookMessage, WebhookWithSecret } from '../webhooks/webhook-schema.ts';
import { at, type CallOptions, type PageQuery } from './requests.ts';
import type { Answer } from './results.ts';
import type { Send } from './transport.ts';

interface WebhookInput {
  url: string;
  events?: EventType[] | null;
  enabled?: boolean;
}

/** These are under `client.admin`. */
export interface OperatingCalls {
  /** Takes a key of any role. */
  whoAmI(options?: CallOptions): Answer<KeyHolder>;
  auditLog(query?: PageQuery & AuditFilter, options?: CallOptions): Answer<Page<AuditEntry>>;
  eraseShopper(id: string, options?: CallOptions & { leaderboards?: 'remove' | 'keep' }): Answer<undefined>;
  keys: {
    list(options?: CallOptions): Answer<Page<Key>>;
    /** Sent once, since only the first reply has the key. */
    create(key: KeyHolder, options?: CallOptions): Answer<NewKey, 'name_taken' | 'too_many_keys'>;
    revoke(id: string, options?: CallOptions): Answer<undefined>;
  };
  webhooks: {
    list(options?: CallOptions): Answer<Page<Webhook>>;
    get(id: string, options?: CallOptions): Answer<Webhook>;
    save(id: string, webhook: WebhookInput, options?: CallOptions): Answer<WebhookWithSecret, 'too_many_webhooks'>;
    /** As `save`, but it changes none that exists. Sent once, or it could meet its own work. */
    create(
      id: string,
      webhook: WebhookInput,
      options?: CallOptions,
    ): Answer<WebhookWithSecret, 'too_many_webhooks' | 'already_exists'>;
    delete(id: string, options?: CallOptions): Answer<undefined>;
    rotateSecret(id: string, rotation?: { overlapSeconds?: number }, options?: CallOptions): Answer<WebhookWithSecret>;
    test(id: string, options?: CallOptions): Answer<{ messageId: string }, 'webhook_disabled'>;
    /** With no message named, all that have not been delivered. */
    replay(id: string, which?: { messageId?: string }, options?: CallOptions): Answer<{ replayed: number }>;
    messages(
      id: string,
      query?: PageQuery & { state?: WebhookMessage['state'] },
      options?: CallOptions,
    ): Answer<Page<WebhookMessage>>;
    attempts(
      id: string,
      query?: PageQuery & { messageId?: string },
      options?: CallOptions,
    ): Answer<Page<WebhookAttempt>>;
  };
}

export function operatingCalls(send: Send): OperatingCalls {
  return {
    whoAmI: (options) => send('GET', '/v1/whoami', options),
    auditLog: (query, options) => send('GET', '/v1/admin/audit-log', { ...options, query }),
    eraseShopper: (shopperId, { leaderboards, ...options } = {}) =>
      send('DELETE', '/v1/admin/shoppers', { timeoutMs: 30_000, ...options, query: { shopperId, leaderboards } }),
    keys: {
      list: (options) => send('GET', '/v1/admin/keys', options),
      create: (body, options) => send('POST', '/v1/admin/keys', { attempts: 1, ...options, body }),
      revoke: (id, options) => send('DELETE', at`/v1/admin/keys/${id}`, options),
    },
    webhooks: {
      list: (options) => send('GET', '/v1/admin/webhooks', options),
      get: (id, options) => send('GET', at`/v1/admin/webhooks/${id}`, options),
      save: (id, body, options) => send('PUT', at`/v1/admin/webhooks/${id}`, { ...options, body }),
      create: (id, body, options) =>
        send('PUT', at`/v1/admin/webhooks/${id}`, { attempts: 1, ...options, body, headers: { 'If-None-Match': '*' } }),
      delete: (id, options) => send('DELETE', at`/v1/admin/webhooks/${id}`, options),
      rotateSecret: (id, body, options) =>
        send('POST', at`/v1/admin/webhooks/${id}/rotate-secret`, { ...options, body }),
      test: (id, options) => send('POST', at`/v1/admin/webhooks/${id}/test`, options),
      replay: (id, body, options) => send('POST', at`/v1/admin/webhooks/${id}/replay`, { ...options, body }),
      messages: (id, query, options) => send('GET', at`/v1/admin/webhooks/${id}/messages`, { ...options, query }),
      attempts: (id, query, options) => send('GET', at`/v1/admin/webhooks/${id}/attempts`, { ...options, query }),
    },
  };
}
