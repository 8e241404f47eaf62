// A ticket carries all that is needed to find an entry's place from the sale's status. The client reads it too.
// <queue>.<basket>.<entry number>.<entry id>.<item>-<quantity>-<arrival>_<the next line>.<signature>
const TICKET = /^(\d+)\.(\d+)\.(\d+)\.([\da-f-]{36})\.(\d+-\d+-\d+(?:_\d+-\d+-\d+)*)\.[\w-]{43}$/;

export interface TicketLine {
  /** The item's key in the queue's progress. */
  code: number;
  quantity: number;
  /** Its number among the item's late entries, from 1. An early entry has 0. */
  arrival: number;
}

export interface Ticket {
  queue: number;
  basket: number;
  number: number;
  entryId: string;
  lines: TicketLine[];
}

/** A ticket's text, up to its signature. */
export function formatTicket({ queue, basket, number, entryId, lines }: Ticket): string {
  const written = lines.map(({ code, quantity, arrival }) => `${code}-${quantity}-${arrival}`);
  return `${queue}.${basket}.${number}.${entryId}.${written.join('_')}`;
}

/** Undefined for text that is no ticket. It does not check the signature. */
export function parseTicket(text: string): Ticket | undefined {
  const [, queue, basket, number, entryId = '', written] = TICKET.exec(text) ?? [];
  if (written === undefined) return undefined;
  const lines = written.split('_').map((line) => {
    const [code, quantity, arrival] = line.split('-');
    return { code: Number(code), quantity: Number(quantity), arrival: Number(arrival) };
  });
  return { queue: Number(queue), basket: Number(basket), number: Number(number), entryId, lines };
}

export function isEarly({ lines }: Ticket): boolean {
  return lines[0]?.arrival === 0;
}
