import type Stripe from 'stripe';
import { BULK, type Database, PURCHASE } from '../../postgres/database.ts';
import type { Refund } from '../../sales/order-schema.ts';
import { call } from '../../sales/statements.ts';
import { toStripeAmount } from './amounts.ts';
import { accepted, ask, hasSpentKey, type Refusal } from './client.ts';

/** A refund that is to be sent to Stripe, or asked about. */
export interface Repayment {
  id: string;
  paymentRef: string;
  amount: number;
  currency: string;
  stripeId: string | null;
  isFirstTry: boolean;
  keyVersion: number;
  isKeyResting: boolean;
}

const CHANGE_KEY = `
  update breakwater.refunds set key_version = key_version + 1, key_changed_at = now() where id = $1 and key_version = $2`;

/** Sends each refund to Stripe once, and follows it to its end. */
export class Repayments {
  readonly #database: Database;
  readonly #stripe: Stripe;

  constructor(database: Database, stripe: Stripe) {
    this.#database = database;
    this.#stripe = stripe;
  }

  /** The refund as it then stands. Undefined if there was nothing to do. */
  async follow(refundId: string): Promise<Refund | undefined> {
    const [repayment] = await call<Repayment[]>(this.#database, 'take_refunds', [refundId, null, 1], PURCHASE);
    return repayment && this.advance(repayment);
  }

  takeDue(before: string, most: number): Promise<Repayment[]> {
    return call(this.#database, 'take_refunds', [null, before, most], BULK);
  }

  async advance(repayment: Repayment): Promise<Refund | undefined> {
    const known = await this.#lookUp(repayment);
    if (known === undefined && repayment.isKeyResting) return undefined;
    const reply = known ?? (await this.#send(repayment));
    const report = 'refused' in reply ? [null, 'failed', reply.refused] : [reply.id, ...outcomeOf(reply)];
    return call(this.#database, 'record_repayment', [repayment.id, ...report], PURCHASE);
  }

  /** For money that was captured though no order came of it. Stripe cannot refund a whole payment twice. */
  async returnAll(payment_intent: string): Promise<void> {
    const reply = await ask(() => this.#stripe.refunds.create({ payment_intent }));
    if ('refused' in reply && reply.code !== 'charge_already_refunded') accepted(reply);
  }

  /** Stripe forgets an idempotency key after a day, so a refund that may have been sent is first searched for. */
  async #lookUp({ id, stripeId, paymentRef, isFirstTry }: Repayment): Promise<Stripe.Refund | Refusal | undefined> {
    const { refunds } = this.#stripe;
    if (stripeId !== null) return accepted(await ask(() => refunds.retrieve(stripeId)));
    if (isFirstTry) return undefined;
    const all = await ask(() =>
      refunds.list({ payment_intent: paymentRef, limit: 100 }).autoPagingToArray({ limit: 10_000 }),
    );
    return 'refused' in all ? all : all.find(({ metadata }) => metadata?.breakwater_refund === id);
  }

  async #send({ id, paymentRef, amount, currency, keyVersion }: Repayment): Promise<Stripe.Refund | Refusal> {
    const params = {
      payment_intent: paymentRef,
      amount: toStripeAmount(amount, currency),
      metadata: { breakwater_refund: id },
    };
    try {
      return await ask(() =>
        this.#stripe.refunds.create(params, { idempotencyKey: `breakwater-refund-${id}-${keyVersion}` }),
      );
    } catch (error) {
      if (hasSpentKey(error)) await this.#database.query(CHANGE_KEY, [id, keyVersion], PURCHASE);
      throw error;
    }
  }
}

function outcomeOf({ status, failure_reason }: Stripe.Refund): [state: Refund['state'], failureReason: string | null] {
  if (status === 'failed' || status === 'canceled') return ['failed', failure_reason ?? status];
  return [status === 'succeeded' ? 'succeeded' : 'pending', null];
}
