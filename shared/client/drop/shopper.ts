import type { Receipt, Standing } from '../../drops/drop-schema.ts';
import type { Entry, EntryInput } from '../../queue/entry-schema.ts';
import type { Line, Metadata } from '../../sales/reservation-schema.ts';
import type { SaleStatus } from '../../sales/sale-schema.ts';
import { type Calls, callsThrough } from '../calls.ts';
import { dropCalls } from '../drop-calls.ts';
import { type JoinOptions, solve } from '../join-queue.ts';
import { WAIT_FOR_PAGE } from '../payments.ts';
import { PUBLIC } from '../requests.ts';
import { type Answer, BreakwaterError, type Result } from '../results.ts';
import { type ClientOptions, sender } from '../transport.ts';
import { Identity, type IdentityOptions } from './identity.ts';

/** The next poll is a read's retry. */
const POLLED = { attempts: 2, timeoutMs: 8000, maxPauseMs: 1000 };

export interface ShopperOptions
  extends IdentityOptions,
    Pick<ClientOptions, 'url' | 'fetch'>,
    Pick<JoinOptions, 'turnstile'> {
  saleId: string;
  /** The hold that the shopper has just come back from paying for. */
  reservationId?: string;
  /** The `{RECEIPT}` of the link back, which tells of that hold on a page that does not know the shopper. */
  receipt?: string;
  /** Goes with the entry or the reservation, and on to the order. */
  metadata?: Metadata;
}

/** The whole client would make the element a tenth larger. */
function callsOf(call: Calls) {
  return {
    ...dropCalls(call).drops,
    sale: call.plain('GET /v1/sales/{id}', PUBLIC),
    challenge: call.plain('POST /v1/sales/{id}/challenges'),
    enter: call.body('POST /v1/sales/{id}/entries'),
    change: call.body('PATCH /v1/sales/{id}/entries/current'),
    leave: call.plain('DELETE /v1/sales/{id}/entries/current'),
    reserve: call.keyed('POST /v1/sales/{id}/reservations'),
    extend: call.plain('POST /v1/reservations/{id}/extend'),
    cancel: call.plain('POST /v1/reservations/{id}/cancel'),
    checkout: call.body('POST /v1/reservations/{id}/checkout', WAIT_FOR_PAGE),
  };
}

/** One shopper's calls in one sale. Each gives its value, or throws a `BreakwaterError` with the code. */
export class Shopper {
  readonly identity: Identity;
  readonly #options: ShopperOptions;
  readonly #api: ReturnType<typeof callsOf>;
  #solving: Promise<EntryInput['challenge']> | undefined;

  constructor(name: string, options: ShopperOptions) {
    const { url, fetch } = options;
    this.identity = new Identity(name, options);
    this.#options = options;
    this.#api = callsOf(callsThrough(sender({ url, fetch, credential: () => this.identity.token() })));
  }

  async sale(): Promise<SaleStatus | null> {
    return valueOrNull(await this.#api.sale(this.#options.saleId, POLLED));
  }

  /** The hold that was paid for, if it is not among these: the payment may have begun on another origin. */
  async receiptBeside(own: Standing | null): Promise<Receipt | undefined> {
    const { reservationId: id, receipt: signature, saleId } = this.#options;
    if (!id || !signature || own?.reservations.some((hold) => hold.id === id)) return undefined;
    const receipt = valueOrNull(await this.#api.receipt(id, { signature }, POLLED));
    return receipt?.saleId === saleId ? receipt : undefined;
  }

  /** Null for nobody, which takes no request. */
  standing(): Promise<Standing | null> {
    const nobody = { ok: true, value: null } as Result<null>;
    const ask = async (): Answer<Standing | null> =>
      (await this.identity.token()) ? this.#api.standing(this.#options.saleId, POLLED) : nobody;
    // A link may have brought the guest of another sale.
    return this.#asShopper(ask, ['unauthorized', 'forbidden']);
  }

  /** Starts on the challenge, so that it is solved by the time the shopper has chosen. */
  prepare(): Promise<EntryInput['challenge']> {
    const { saleId, turnstile } = this.#options;
    this.#solving ??= this.#asAnyone(() => this.#api.challenge(saleId)).then((issued) => solve(issued, { turnstile }));
    this.#solving.catch(() => {
      this.#solving = undefined;
    });
    return this.#solving;
  }

  async enter(lines: Line[], isChallenged: boolean): Promise<Entry> {
    const { saleId, metadata } = this.#options;
    const send = async (solving?: Promise<EntryInput['challenge']>): Promise<Entry> => {
      const challenge = await solving;
      this.#solving = undefined;
      return this.#asAnyone(() => this.#api.enter(saleId, { lines, metadata, challenge }));
    };
    return send(isChallenged ? this.prepare() : undefined).catch((error: BreakwaterError) => {
      // What was prepared may have grown old, and the sale may have a new challenge.
      if (error.code !== 'challenge_required' && error.code !== 'challenge_failed') throw error;
      return send(this.prepare());
    });
  }

  async reserve(lines: Line[]): Promise<undefined> {
    const { saleId, metadata } = this.#options;
    await this.#asAnyone(() => this.#api.reserve(saleId, { lines, metadata }));
  }

  change(lines: Line[]): Promise<Entry> {
    return this.#asShopper(() => this.#api.change(this.#options.saleId, { lines }));
  }

  email(email: string | null): Promise<Entry> {
    return this.#asShopper(() => this.#api.email(this.#options.saleId, { email }));
  }

  async leave(): Promise<undefined> {
    await this.#asShopper(() => this.#api.leave(this.#options.saleId));
  }

  async cancel(holdId: string): Promise<undefined> {
    await this.#asShopper(() => this.#api.cancel(holdId));
  }

  /** Where to pay: the shop's own checkout, or else Stripe's page. */
  async paymentUrl(holdId: string, { checkoutUrl, queue }: SaleStatus): Promise<string> {
    if (!checkoutUrl) return (await this.#asShopper(() => this.#api.checkout(holdId))).url;
    // An offer is too short for a checkout, and this makes it a full hold.
    if (queue) {
      await this.#asShopper(() => this.#api.extend(holdId)).catch((error: unknown) => {
        if (codeOf(error) !== 'not_extendable') throw error;
      });
    }
    return checkoutUrl.replaceAll('{RESERVATION_ID}', holdId);
  }

  /** After one of the `badToken` refusals, it asks once more with another token. */
  async #asShopper<Value>(ask: () => Answer<Value, string>, badToken = ['unauthorized']): Promise<Value> {
    const token = await this.identity.token();
    const first = await ask();
    if (first.ok || !badToken.includes(first.code)) return valueIn(first);
    this.identity.forget(token);
    return valueIn(await ask());
  }

  /** As a new guest, if the shopper is nobody yet. */
  #asAnyone<Value>(ask: () => Answer<Value, string>): Promise<Value> {
    return this.#asShopper(async () => {
      await this.identity.ensure(async () => valueIn(await this.#api.guest(this.#options.saleId)).token);
      return ask();
    });
  }
}

export function codeOf(error: unknown): string {
  return error instanceof BreakwaterError ? error.code : 'no_reply';
}

function valueIn<Value>(result: Result<Value, string>): Value {
  if (result.ok) return result.value;
  throw new BreakwaterError(result);
}

function valueOrNull<Value>(result: Result<Value, string>): Value | null {
  return !result.ok && (result.code === 'not_found' || result.code === 'invalid_request') ? null : valueIn(result);
}
