import once from '../idempotency/once.lua';
import { type Accepted, type KeyReused, recordFor } from '../idempotency/records.ts';
import clock from '../redis/clock.lua';
import { Script } from '../redis/script.ts';
import { Batcher } from '../runtime/batcher.ts';
import { lru } from '../runtime/lru.ts';
import type { Signer } from '../runtime/signer.ts';
import type { Stores } from '../stores.ts';
import create from './create.lua';
import endAll from './end-all.lua';
import record from './record.lua';
import { type SessionRef, writeToken } from './session-tokens.ts';
import { shopperSlot } from './shopper-slot.ts';
import touch from './touch.lua';

const MAX_SESSIONS_PER_SHOPPER = 50;
// Longer than a client goes on retrying.
const REPEAT_SECONDS = 120;

const CREATE = new Script<[Accepted, id: string, expiresAtMs: number] | [KeyReused]>(clock, once, record, create);
const END_ALL = new Script<'done' | 'session_ended'>(clock, record, endAll);
const TOUCH = new Script<(string | null)[]>(clock, record, touch);

export interface NewSession {
  shopperId: string;
  data?: unknown;
  idleSeconds?: number;
}

export interface Session {
  shopperId: string;
  data: unknown;
  expiresAt: string;
  endsAt: string;
}

export type Creation = { outcome: Accepted; token: string; expiresAt: string } | { outcome: KeyReused };

/** The records behind session tokens. They live only in Redis. */
export class Sessions {
  readonly #stores: Stores;
  readonly #signer: Signer;
  readonly #checks: Batcher<SessionRef, string | null>;
  /** An ended session never comes back, so there is no need to ask Redis about it again. */
  readonly #ended = lru<true>(5000);

  constructor(stores: Stores, signer: Signer) {
    this.#stores = stores;
    this.#signer = signer;
    this.#checks = new Batcher(stores.runtime, {
      what: 'The session check',
      run: (sessions) => this.#touch('check', sessions),
      maxBatchSize: 200,
      maxRunning: 4,
      maxPending: 10_000,
      timeoutMs: 2 * stores.runtime.settings.timeoutMs,
    });
  }

  async create({ shopperId, data = null, idleSeconds }: NewSession, idempotencyKey?: string): Promise<Creation> {
    const { runtime } = this.#stores;
    const redis = shopperSlot(this.#stores.redis, shopperId);
    const key = idempotencyKey ?? crypto.randomUUID();
    const { key: recordKey, text } = recordFor(redis, ['session', shopperId], key, [data, idleSeconds]);
    const { sessionIdleSeconds, sessionMaxSeconds } = runtime.settings;
    const now = runtime.now();
    const [idleMs, endsAt] = [(idleSeconds ?? sessionIdleSeconds) * 1000, now + sessionMaxSeconds * 1000];
    const stored = [Math.min(now + idleMs, endsAt), endsAt, idleMs, JSON.stringify(data)].join(' ');
    const args = [now, stored, MAX_SESSIONS_PER_SHOPPER, text];
    const reply = await redis.runWithResend(CREATE, [this.keyOf(shopperId), recordKey], args);
    if (reply[0] === 'idempotency_key_reused') return { outcome: reply[0] };
    const [outcome, sessionId, expiresAtMs] = reply;
    return {
      outcome,
      token: writeToken(this.#signer, { shopperId, sessionId }),
      expiresAt: toIso(expiresAtMs || now),
    };
  }

  /** Slides the expiry. Concurrent checks share one Redis call, except on a cluster, where each shopper has a slot. */
  async isLive(session: SessionRef): Promise<boolean> {
    if (this.#stores.redis.isCluster) return (await this.#touch('check', [session]))[0] !== null;
    return (await this.#checks.add(session)) !== null;
  }

  /** Costs no I/O, and knows only what this instance has seen. */
  isKnownToHaveEnded(session: SessionRef): boolean {
    return this.#ended.has(nameOf(session));
  }

  /** Slides the expiry. Undefined if the session has ended. */
  async read(session: SessionRef): Promise<Session | undefined> {
    const [stored] = await this.#touch('read', [session]);
    const [, expiresAt, endsAt, data] = /^(\d+) (\d+) \d+ (.*)$/s.exec(stored ?? '') ?? [];
    if (data === undefined) return undefined;
    const times = { expiresAt: toIso(Number(expiresAt)), endsAt: toIso(Number(endsAt)) };
    return { shopperId: session.shopperId, data: JSON.parse(data), ...times };
  }

  async end(session: SessionRef): Promise<void> {
    await this.#stores.redis.command('HDEL', [this.keyOf(session.shopperId), session.sessionId]);
    this.noteEnded(session);
  }

  /** `sessionId` is that of the session that asks, which has to be live, or to have just done this. */
  async endAll(shopperId: string, sessionId = ''): Promise<typeof END_ALL.reply> {
    const { redis, runtime } = this.#stores;
    const keys = [
      this.keyOf(shopperId),
      shopperSlot(redis, shopperId).key('storefront', 'all-sessions-ended-by', shopperId),
    ];
    const outcome = await redis.runWithResend(END_ALL, keys, [runtime.now(), sessionId, REPEAT_SECONDS]);
    if (outcome === 'session_ended') this.noteEnded({ shopperId, sessionId });
    return outcome;
  }

  noteEnded(session: SessionRef): void {
    this.#ended.set(nameOf(session), true);
  }

  keyOf(shopperId: string): string {
    return shopperSlot(this.#stores.redis, shopperId).key('storefront', 'sessions', shopperId);
  }

  async #touch(purpose: 'check' | 'read', sessions: SessionRef[]): Promise<(string | null)[]> {
    const { redis, runtime } = this.#stores;
    const keys = sessions.map(({ shopperId }) => this.keyOf(shopperId));
    const ids = sessions.map(({ sessionId }) => sessionId);
    const replies = await redis.runWithResend(TOUCH, keys, [runtime.now(), purpose, ...ids]);
    for (const [index, session] of sessions.entries()) {
      if (replies[index] === null) this.noteEnded(session);
    }
    return replies;
  }
}

function nameOf({ sessionId, shopperId }: SessionRef): string {
  return sessionId + shopperId;
}

function toIso(timeMs: number): string {
  return new Date(timeMs).toISOString();
}
