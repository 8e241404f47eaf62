import { LRUCache } from 'lru-cache';
import type { Fleet } from '../redis/election.ts';
import { randomToken } from '../runtime/ids.ts';
import { sleep } from '../runtime/time.ts';
import { Fallback } from './fallback.ts';
import type { Terms } from './options.ts';
import { PassUse } from './pass-use.ts';
import { Reporter } from './reporter.ts';
import { aheadOf, waitSecondsOf } from './state.ts';
import { rankOf, readToken, type Token, writeToken } from './tokens.ts';

/** A silent visitor keeps their place in the line for this long. */
const TICKET_MS = 300_000;
/** A newcomer who was let straight in holds a place for this long, unless their cookie comes back. */
const TRIAL_MS = 20_000;
/** How often in a session's length an active visitor's pass is renewed. */
const RENEWALS = 30;
const REPORT_MS = 1000;
/** How often a session that Redis should know of is reported again, in case it has lost data. */
const REMIND_MS = 5000;
const MAX_PASSES = 20_000;
const MAX_POLL_SECONDS = 10;
const FIRST_POLL_SECONDS = 2;

/** `cookie` is set when the visitor's must change. */
export type Entry = { outcome: 'inside'; cookie?: string };
export const INSIDE: Entry = { outcome: 'inside' };

export interface Wait {
  outcome: 'waiting';
  cookie?: string;
  /** `early`: the room has not opened, so the order is not yet told, and `ahead` is all who wait. */
  reason: 'full' | 'early' | 'shut';
  ahead: number;
  waitSeconds: number;
  retrySeconds: number;
}

/** Decides who comes in. The order lies in the visitors' signed cookies, so it outlasts anything that Redis loses. */
export class Room {
  readonly reporter: Reporter;
  readonly #terms: Terms;
  /** Passes whose signature has been checked, by their cookie, and their use by the visitor's id. */
  readonly #passes = new LRUCache<string, { token: Token; use: PassUse }>({ max: MAX_PASSES });
  readonly #uses = new LRUCache<string, PassUse>({ max: MAX_PASSES, memoMethod: () => new PassUse() });
  #lastFallback: Fallback | undefined;
  #lastArrivalAt = 0;

  constructor(fleet: Fleet, terms: Terms) {
    this.reporter = new Reporter(fleet, terms);
    this.#terms = terms;
  }

  /** `client` tells apart those who show the same cookie. A visitor who is inside is answered at once. */
  visit(cookie: string | undefined, client: string): Entry | Promise<Entry | Wait> {
    const now = this.reporter.now();
    const { token, use } = this.#read(cookie);
    if (token === undefined) return this.#queue(undefined, client);
    const ageMs = now - token.issuedAt;
    if (use === undefined) return this.#queue(ageMs < TICKET_MS ? token : undefined, client);
    const verdict = ageMs < this.#terms.sessionMs ? use.judge(client, now) : undefined;
    if (verdict !== 'allowed') return this.#asNewcomer(client, verdict === 'too_fast');
    // Its place may have gone to another, but it is at the head of the line for the next.
    if (token.kind === 'trial' && ageMs >= TRIAL_MS && !this.reporter.isCutOff) return this.#queue(token, client);
    if (token.kind === 'trial' || ageMs >= this.#terms.sessionMs / RENEWALS) return this.#renew(token, use);
    if (now - use.notedAt >= REMIND_MS) {
      use.notedAt = now;
      this.reporter.noteSession(token.id, token.issuedAt + this.#terms.sessionMs);
    }
    this.reporter.reportEvery(REMIND_MS, now);
    return INSIDE;
  }

  /** For a request that needs no place: a new cookie, if its sender is inside and theirs is due to be renewed. */
  prolong(cookie: string): string | undefined {
    const { token, use } = this.#read(cookie.startsWith('pass') ? cookie : undefined);
    if (token === undefined || use === undefined) return undefined;
    const [ageMs, { sessionMs }] = [this.reporter.now() - token.issuedAt, this.#terms];
    return ageMs >= sessionMs / RENEWALS && ageMs < sessionMs ? this.#renew(token, use).cookie : undefined;
  }

  /** A ticket has no `use`. */
  #read(cookie: string | undefined): { token?: Token; use?: PassUse } {
    if (cookie === undefined) return {};
    const remembered = this.#passes.peek(cookie);
    if (remembered) return remembered;
    const token = readToken(this.#terms, cookie);
    if (token === undefined || token.kind === 'ticket') return { token };
    const pass = { token, use: this.#uses.memo(token.id) };
    this.#passes.set(cookie, pass);
    return pass;
  }

  get #fallback(): Fallback {
    const { reporter } = this;
    if (this.#lastFallback?.state !== reporter.state) this.#lastFallback = new Fallback(reporter.state, reporter.now());
    return this.#lastFallback;
  }

  #renew(token: Token, use: PassUse): Entry {
    const now = this.reporter.now();
    if (this.reporter.isCutOff) this.#fallback.noteRenewal(now - Math.max(token.issuedAt, use.renewedAt), now);
    use.renewedAt = now;
    return this.#startSession(token);
  }

  #startSession(token: Token): Entry {
    const { sessionMs } = this.#terms;
    this.reporter.noteSession(token.id, this.reporter.now() + sessionMs);
    this.reporter.reportEvery(Math.min(REPORT_MS, sessionMs / 5));
    return { outcome: 'inside', cookie: this.#issue(token, 'pass') };
  }

  /** One who only asks too fast is slowed down, and must not have their pass replaced by a ticket. */
  async #asNewcomer(client: string, keepsCookie: boolean): Promise<Entry | Wait> {
    const visit = await this.#queue(undefined, client);
    return keepsCookie && visit.outcome === 'waiting' ? { ...visit, cookie: undefined } : visit;
  }

  #issue(token: Token, kind: Token['kind']): string {
    return writeToken(this.#terms, { ...token, kind, issuedAt: this.reporter.now() });
  }

  #newTicket(): Token {
    const now = this.reporter.now();
    // Those who come in the same millisecond keep their order.
    this.#lastArrivalAt = this.#lastArrivalAt - now < 1000 ? Math.max(now, this.#lastArrivalAt + 1 / 256) : now;
    return { kind: 'ticket', id: randomToken(), arrivedAt: this.#lastArrivalAt, issuedAt: now };
  }

  async #queue(shown: Token | undefined, client: string): Promise<Entry | Wait> {
    const { reporter } = this;
    const [token, isNew] = [shown ?? this.#newTicket(), shown === undefined];
    const rank = rankOf(this.#terms, token);
    const sessionMs = isNew ? Math.min(TRIAL_MS, this.#terms.sessionMs) : this.#terms.sessionMs;
    const asks = !reporter.isCutOff && this.#shouldAsk(rank, shown?.kind !== 'ticket');
    const holdMs = asks ? await reporter.ask({ id: token.id, rank: `${rank}`, isNew, sessionMs }) : undefined;
    if (holdMs !== undefined && holdMs >= 0) {
      // Redis lets in again whoever is inside, and so would let in every copy of their ticket.
      const verdict = shown?.kind === 'ticket' ? this.#uses.memo(token.id).judge(client, reporter.now()) : 'allowed';
      if (verdict !== 'allowed') return this.#queue(undefined, client);
      if (holdMs > 0) await sleep(holdMs);
      return { outcome: 'inside', cookie: this.#issue(token, isNew ? 'trial' : 'pass') };
    }
    if (reporter.isCutOff && this.#fallback.admits(rank, !isNew, reporter.now())) return this.#startSession(token);

    const wait = this.#describe(rank, isNew);
    reporter.noteWaiter(token.id, rank, 1000 * wait.retrySeconds);
    if (reporter.isCrowded || reporter.isCutOff) reporter.reportEvery(REPORT_MS);
    const isCurrent = shown?.kind === 'ticket' && reporter.now() - token.issuedAt < TICKET_MS / 10;
    return isCurrent ? wait : { ...wait, cookie: this.#issue(token, 'ticket') };
  }

  /** Most polls are answered from the last state that this instance heard of. */
  #shouldAsk(rank: number, isFirstTry: boolean): boolean {
    const { reporter } = this;
    const { cursor, places, waiting, controls, at } = reporter.state;
    if (!controls.isShut && (rank <= Number(cursor) || places >= Math.max(1, waiting))) return true;
    return !reporter.isCrowded && (isFirstTry || at === 0 || reporter.takeTurn(REPORT_MS));
  }

  #describe(rank: number, isNew: boolean): Wait {
    const { state } = this.reporter;
    const opensInSeconds = Math.ceil((this.#terms.opensAt - this.reporter.now()) / 1000);
    // One who never comes back, as a bot that keeps no cookie, is soon struck off.
    const pollIn = (seconds: number): number =>
      Math.max(1, Math.min(Math.floor(seconds), isNew ? FIRST_POLL_SECONDS : MAX_POLL_SECONDS));
    if (opensInSeconds > 0) {
      const ahead = Math.max(0, state.waiting - 1);
      // Spread out, so that the whole crowd does not poll in the opening second.
      const retrySeconds = pollIn(opensInSeconds + Math.random() * Math.min(4, ahead / 100));
      return { outcome: 'waiting', reason: 'early', ahead, waitSeconds: opensInSeconds, retrySeconds };
    }
    const ahead = Math.max(aheadOf(state, rank), isNew ? state.waiting - 1 : 0);
    const reason = state.controls.isShut ? 'shut' : 'full';
    // Often enough to be back before their turn, even if the line moves at its full rate.
    const retrySeconds = pollIn(ahead / state.admitPerSecond / 3);
    return { outcome: 'waiting', reason, ahead, waitSeconds: waitSecondsOf(state, ahead), retrySeconds };
  }
}
