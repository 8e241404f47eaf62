import type { Receipt, Standing } from '../../drops/drop-schema.ts';
import type { Entry, EntryInput } from '../../queue/entry-schema.ts';
import type { Line, Metadata, Reservation } from '../../sales/reservation-schema.ts';
import type { SaleStatus } from '../../sales/sale-schema.ts';
import { callsThrough } from '../calls.ts';
import { type JoinOptions, solve } from '../join-queue.ts';
import { WAIT_FOR_PAGE } from '../payments.ts';
import { keyed, PUBLIC } from '../requests.ts';
import { type Answer, BreakwaterError, type Result } from '../results.ts';
import { type ClientOptions, sender } from '../transport.ts';
import { Identity, type IdentityOptions } from './identity.ts';

/** The next poll is a read's retry. */
const POLLED = { attempts: 2, timeoutMs: 8000, maxPauseMs: 1000 };
const ENTRY = '/v1/sales/{id}/entries/current';
const CHALLENGE = 'POST /v1/sales/{id}/challenges';
const CHECKOUT = 'POST /v1/reservations/{id}/checkout';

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

export type Shopper = ReturnType<typeof createShopper>;
type Solving = Promise<EntryInput['challenge']>;

/** One shopper's calls in one sale. Each gives its value, or throws a `BreakwaterError` with the code. */
export function createShopper(name: string, options: ShopperOptions) {
  const { url, fetch, saleId, metadata, turnstile, reservationId, receipt: signature } = options;
  const identity = new Identity(name, options);
  // The whole client would make the element a tenth larger.
  const { send } = callsThrough(sender({ url, fetch, credential: () => identity.token() }));
  let prepared: Solving | undefined;

  /** After one of the `badToken` refusals, it asks once more with another token. */
  async function asShopper<Value>(ask: () => Answer<Value, string>, badToken = ['unauthorized']): Promise<Value> {
    const token = await identity.token();
    const first = await ask();
    if (first.ok || !badToken.includes(first.code)) return valueIn(first);
    identity.forget(token);
    return valueIn(await ask());
  }

  /** As a new guest, if the shopper is nobody yet. */
  function asAnyone<Value>(ask: () => Answer<Value, string>): Promise<Value> {
    return asShopper(async () => {
      await identity.ensure(async () => valueIn(await send('POST /v1/sales/{id}/guests', [saleId], PUBLIC)).token);
      return ask();
    });
  }

  /** Starts on the challenge, so that it is solved by the time the shopper has chosen. */
  function prepare(): Solving {
    prepared ??= asAnyone(() => send(CHALLENGE, [saleId])).then((issued) => solve(issued, { turnstile }));
    prepared.catch(() => {
      prepared = undefined;
    });
    return prepared;
  }

  async function submit(lines: Line[], solving?: Solving): Promise<Entry> {
    const challenge = await solving;
    prepared = undefined;
    return asAnyone(() => send('POST /v1/sales/{id}/entries', [saleId], { body: { lines, metadata, challenge } }));
  }

  return {
    identity,
    prepare,

    async sale(): Promise<SaleStatus | null> {
      return valueOrNull(await send('GET /v1/sales/{id}', [saleId], { ...POLLED, ...PUBLIC }));
    },

    /** The hold that was paid for, if it is not among these: the payment may have begun on another origin. */
    async receiptBeside(own: Standing | null): Promise<Receipt | undefined> {
      if (!reservationId || !signature || own?.reservations.some(({ id }) => id === reservationId)) return undefined;
      const request = { ...POLLED, ...PUBLIC, query: { signature } };
      const receipt = valueOrNull(await send('GET /v1/reservations/{id}/receipt', [reservationId], request));
      return receipt?.saleId === saleId ? receipt : undefined;
    },

    /** Null for nobody, which takes no request. */
    standing(): Promise<Standing | null> {
      const nobody = { ok: true, value: null } as Result<null>;
      const ask = async (): Answer<Standing | null> =>
        (await identity.token()) ? send('GET /v1/sales/{id}/standing', [saleId], POLLED) : nobody;
      // A link may have brought the guest of another sale.
      return asShopper(ask, ['unauthorized', 'forbidden']);
    },

    enter(lines: Line[], isChallenged: boolean): Promise<Entry> {
      return submit(lines, isChallenged ? prepare() : undefined).catch((error: BreakwaterError) => {
        // What was prepared may have grown old, and the sale may have a new challenge.
        if (error.code !== 'challenge_required' && error.code !== 'challenge_failed') throw error;
        return submit(lines, prepare());
      });
    },

    reserve: (lines: Line[]): Promise<Reservation> =>
      asAnyone(() => send('POST /v1/sales/{id}/reservations', [saleId], keyed({ lines, metadata }))),
    change: (lines: Line[]): Promise<Entry> => asShopper(() => send(`PATCH ${ENTRY}`, [saleId], { body: { lines } })),
    email: (email: string | null): Promise<Entry> =>
      asShopper(() => send(`PUT ${ENTRY}/email`, [saleId], { body: { email } })),
    leave: (): Promise<undefined> => asShopper(() => send(`DELETE ${ENTRY}`, [saleId])),
    cancel: (id: string): Promise<Reservation> => asShopper(() => send('POST /v1/reservations/{id}/cancel', [id])),

    /** Where to pay: the shop's own checkout, or else Stripe's page. */
    async paymentUrl(holdId: string, { checkoutUrl, queue }: SaleStatus): Promise<string> {
      if (!checkoutUrl) return (await asShopper(() => send(CHECKOUT, [holdId], WAIT_FOR_PAGE))).url;
      // An offer is too short for a checkout, and this makes it a full hold.
      if (queue) {
        await asShopper(() => send('POST /v1/reservations/{id}/extend', [holdId])).catch((error: unknown) => {
          if (codeOf(error) !== 'not_extendable') throw error;
        });
      }
      return checkoutUrl.replaceAll('{RESERVATION_ID}', holdId);
    },
  };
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
