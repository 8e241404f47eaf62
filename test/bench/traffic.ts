// What the instances of a fleet are asked. Each kind prepares an entrant, and resolves to the source of its requests.
import { jwtOf } from './credentials.ts';
import { drive, toWire } from './load.ts';
import { seededRandom } from './random.ts';
import { openDrop, productRead, SIZES, shoppers } from './shop.ts';

export const POPULAR_PRODUCTS = 20;

/** Sends `total` requests to each instance in turn. */
async function visitEach(fleet, total: number, next) {
  for (const url of fleet.urls) await drive({ urls: [url], seconds: 60, total, connections: 1, next });
}

export async function reads(fleet) {
  const requests = Array.from({ length: POPULAR_PRODUCTS }, (_, n) => productRead(n + 1));
  await visitEach(fleet, POPULAR_PRODUCTS, (n: number) => requests[n]);
  const random = seededRandom();
  return () => requests[Math.floor(random() * POPULAR_PRODUCTS)];
}

export async function polls(fleet) {
  return pollsOf(fleet, await openDrop(fleet, 800, {}, SIZES));
}

export async function losers(fleet) {
  return (await soldOutSale(fleet)).nextLoser;
}

/** Half polls and half losers. */
export async function wholeSale(fleet) {
  const { id, nextLoser } = await soldOutSale(fleet);
  const nextPoll = await pollsOf(fleet, id);
  const random = seededRandom();
  return () => (random() < 0.5 ? nextPoll() : nextLoser());
}

async function pollsOf(fleet, saleId: string) {
  const check = (status: number, body: string) => status === 200 && body.includes(`"${SIZES.at(-1)}"`);
  const request = { wire: toWire({ path: `/v1/sales/${saleId}` }), check };
  await visitEach(fleet, 1, () => request);
  return () => request;
}

/** Every request comes from a new shopper, with a JWT that no instance has seen. */
async function soldOutSale(fleet) {
  const units = 2 * SIZES.length;
  const id = await openDrop(fleet, units, {}, SIZES);
  const { next, counts } = shoppers(fleet, id, () => jwtOf(crypto.randomUUID()), SIZES);
  let sent = 0;
  const nextShopper = () => next(sent++);
  await drive({ urls: [fleet.url], seconds: 60, total: units, connections: 1, next: nextShopper });
  await visitEach(fleet, SIZES.length, nextShopper);
  if (counts.winners !== units) throw new Error(`${counts.winners} shoppers won ${units} units.`);
  function nextLoser() {
    const { wire, check } = nextShopper();
    return { wire, check: (status: number, body: string) => status === 409 && check(status, body) };
  }
  return { id, nextLoser };
}
