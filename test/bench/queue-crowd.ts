import { setTimeout as sleep } from 'node:timers/promises';
import { drive, toWire } from './load.ts';
import { openDrop } from './shop.ts';

const LINES = [{ itemId: 'shoe', quantity: 1 }];
const inMinutes = (minutes: number) => new Date(Date.now() + minutes * 60_000).toISOString();

/** A queued sale that starts when `startQueue` says so. A rival takes the same request. */
export const openQueue = (fleet, units: number, queue = {}) =>
  openDrop(fleet, units, { startsAt: inMinutes(30), queue });

export async function startQueue(fleet, saleId: string) {
  const reply = await fleet.admin.request('PATCH', `/v1/admin/sales/${saleId}`, { startsAt: inMinutes(-1) });
  if (reply.status !== 200) throw new Error(`The sale did not start: ${reply.text}`);
}

/** New shoppers enter, named `<name>-<n>`. Each reply's text goes to `onEntry`. */
export function enter(fleet, saleId: string, { name = 'person', onEntry = undefined, ...load }) {
  const [path, body] = [`/v1/sales/${saleId}/entries`, JSON.stringify({ lines: LINES })];
  function check(status: number, reply: string) {
    if (status === 201) onEntry?.(reply);
    return status === 201;
  }
  const next = (n: number) => ({
    wire: toWire({ method: 'POST', path, body, headers: { ...fleet.server.headers, 'shopper-id': `${name}-${n}` } }),
    check,
  });
  return drive({ urls: fleet.urls, seconds: 120, next, ...load });
}

/** Enters `total` shoppers, and gives the `next` that polls with their tickets in turn. `told` hears each reply. */
export async function pollers(fleet, saleId: string, total: number, told = undefined) {
  const polls = [];
  function check(status: number, reply: string) {
    told?.(reply);
    return status === 200 && reply.includes('"pollAfterSeconds"');
  }
  function onEntry(reply: string) {
    polls.push({
      wire: toWire({ path: `/v1/sales/${saleId}/queue?ticket=${/"ticket":"(.*?)"/.exec(reply)[1]}` }),
      check,
    });
  }
  await enter(fleet, saleId, { name: 'poller', total, onEntry });
  return (n: number) => polls[n % polls.length];
}

/** Adds entries as the route would, but many more to a statement, and with no checks. */
export async function seedEntries(stores, saleId: string, total: number) {
  const add = `
    select from breakwater.queues queue, breakwater.add_entries(queue.*, array(
      select jsonb_build_object('shopperId', 'seeded-' || queue.entries + n, 'lines', $3::jsonb) from generate_series(1, $2) n), now())
    where sale_id = $1`;
  for (let left = total; left > 0; left -= 20_000) {
    await stores.sql(add, [saleId, Math.min(left, 20_000), JSON.stringify(LINES)]);
  }
}

/** Polls the status, as a crowd would, until `isDone(status)`. Returns the seconds that it took. */
export async function watch(fleet, saleId: string, isDone, everyMs = 50) {
  const startedAt = performance.now();
  for (;;) {
    const { status, body } = await fleet.public.get(`/v1/sales/${saleId}`);
    const seconds = (performance.now() - startedAt) / 1000;
    if (status === 200 && (await isDone(body))) return seconds;
    if (seconds > 90) throw new Error(`The queue got no further: ${JSON.stringify(body)}`);
    await sleep(everyMs);
  }
}
