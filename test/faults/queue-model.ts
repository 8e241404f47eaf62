import { expect } from 'vitest';

/**
 * The order that a shop may expect, from what shoppers were told and when. The times are on this machine's clock,
 * which the database shares.
 */
export class QueueModel {
  /** By id: `{id, shopperId, lines, inDraw, sentAt, toldAt, leftAt}`. */
  entries = new Map();
  /** By reservation id: when the direct request or the payment that took its units was sent. */
  #askedAt = new Map<string, number>();

  entered(entry, sentAt: number) {
    const known = this.entries.get(entry.id) ?? { ...entry, sentAt, toldAt: Date.now() };
    expect(entry.lines).toEqual(known.lines);
    this.entries.set(entry.id, known);
  }

  /** Call before sending: from then on the entry may rightly be passed over. */
  leaving(entry) {
    entry.leftAt ??= Date.now();
  }

  asked(reservationId: string, sentAt: number) {
    if (!this.#askedAt.has(reservationId)) this.#askedAt.set(reservationId, sentAt);
  }

  /**
   * Replays the ledger, and fails at any unit that was taken while an earlier entry could have had it. `drawn` is the
   * early entries' order, and `records` are all the entries in order of arrival. Returns what it counted.
   */
  check(drawn: string[], records, ledger) {
    expect(records.map(({ id }) => id).sort(), 'every entry was acknowledged, and none lost').toEqual(
      [...this.entries.keys()].sort(),
    );
    const order = this.#order(drawn, records);
    const entryOf = new Map(records.flatMap(({ id, reservation }) => (reservation ? [[reservation.id, id]] : [])));
    const [free, served, seen] = [{}, new Set(), new Set()];
    const counts = { offers: 0, passedOver: 0 };
    const fits = ({ lines }) => lines.every(({ itemId, quantity }) => quantity <= (free[itemId] ?? 0));

    for (const { itemId, kind, reservationId, stockDelta, heldDelta, soldDelta, createdAt } of ledger) {
      const freed = stockDelta - heldDelta - soldDelta;
      const waiting = order.filter(({ id, leftAt = Infinity }) => !served.has(id) && leftAt > Date.parse(createdAt));
      const offeredTo = kind === 'held' ? entryOf.get(reservationId) : undefined;
      if (offeredTo !== undefined && !seen.has(reservationId)) {
        const place = order.findIndex(({ id }) => id === offeredTo);
        const earlier = waiting.filter((entry) => order.indexOf(entry) < place);
        expect(earlier.filter(fits), `entries that ${offeredTo} jumped`).toEqual([]);
        served.add(offeredTo);
        seen.add(reservationId);
        counts.offers++;
        counts.passedOver += earlier.length;
      } else if (offeredTo === undefined && reservationId !== null && freed < 0) {
        const askedAt = this.#askedAt.get(reservationId);
        const wronged = waiting.filter(
          ({ toldAt, lines }) => toldAt < askedAt && lines.some((line) => line.itemId === itemId),
        );
        expect(wronged, `entries that waited for what ${reservationId} took`).toEqual([]);
      }
      free[itemId] = (free[itemId] ?? 0) + freed;
      expect(free[itemId]).toBeGreaterThanOrEqual(0);
    }
    const idle = order.filter((entry) => !served.has(entry.id) && entry.leftAt === undefined && fits(entry));
    expect(idle, 'entries that wait while their units are free').toEqual([]);
    return counts;
  }

  #order(drawn: string[], records) {
    const stayed = [...this.entries.values()].filter(({ inDraw, leftAt }) => inDraw && leftAt === undefined);
    expect(drawn, 'every early entry is in the draw').toEqual(expect.arrayContaining(stayed.map(({ id }) => id)));
    const late = records.map(({ id }) => this.entries.get(id)).filter(({ inDraw }) => !inDraw);
    for (const [place, entry] of late.entries()) {
      const overtaken = late.slice(place + 1).filter(({ toldAt }) => toldAt < entry.sentAt);
      expect(overtaken, `late entries that were made before ${entry.id}`).toEqual([]);
    }
    return [...drawn.map((id) => this.entries.get(id)), ...late];
  }
}
