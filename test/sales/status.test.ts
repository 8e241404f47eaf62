import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { addProduct, inMs, openSale, outcomeOf, times, useShop } from './sale-kit.ts';

const { stores, start, startStill } = await useShop();

test('polling costs each instance about one Redis call a second, and the fleet about one statement', async () => {
  const instances = Array.from({ length: 4 }, () => start());
  const sale = await openSale(instances[0]);
  const statuses = new Set();
  // In turns, since an instance that finds another's load slow rightly asks again, and any load may be slow here.
  async function pollAll() {
    for (const instance of instances) {
      await times(5, async () => statuses.add((await sale.on(instance).status()).status));
      await instance.settled();
    }
  }
  await pollAll();
  const [meter, startedAt] = [await stores.meter(), Date.now()];
  for (let round = 0; round < 150; round++) await pollAll().then(() => sleep(20));
  const seconds = (Date.now() - startedAt) / 1000;
  expect(meter.statements.length).toBeLessThanOrEqual(2 * seconds);
  expect(meter.redisCalls.length / instances.length).toBeLessThanOrEqual(3 * seconds);
  expect([...statuses]).toEqual([200]);
});

test('counts are never more than a second old, on any instance', async () => {
  const instances = [start(), start()];
  const sale = await openSale(instances[0], { stock: { a: 1000 } });
  const heldAt: number[] = [];
  for (let n = 0; n < 25; n++, await sleep(100)) {
    const sentAt = Date.now();
    const { body } = await sale.on(instances[n % 2]).status();
    expect(body.held).toBeGreaterThanOrEqual(heldAt.filter((time) => time < sentAt - 1000).length);
    await sale.hold(`buyer-${n}`);
    heldAt.push(Date.now());
  }
});

test('a load that took over a second is neither kept nor given to a later reader', async () => {
  const instance = start();
  const sale = await openSale(instance);
  const slow = stores.faults.postgres.holdReply('take_snapshot');
  const early = sale.status();
  await slow.reached;
  await sale.hold('ann');
  await sleep(1050);
  const late = sale.status();
  await sleep(20);
  slow.release();
  expect([(await early).body.held, (await late).body.held]).toEqual([0, 1]);
});

test('the state follows the clock between two loads', async () => {
  const instance = startStill();
  const sale = await openSale(instance);
  const first = (await sale.status()).body;
  instance.clock.ms += 70;
  const { headers, body } = await sale.status();
  expect(headers.get('cache-status')).toContain('detail=memory');
  expect(Date.parse(body.serverTime) - Date.parse(first.serverTime)).toBe(70);
});

test('with PostgreSQL down, the last status is served as stale, and with none it is a 503', async () => {
  const sale = await openSale(start());
  await sale.status();
  stores.faults.postgres.down();
  await sleep(1050);
  const { headers, body } = await sale.status();
  expect([headers.get('cache-status'), body.available]).toEqual(['breakwater; hit; detail=stale', 10]);
  expect(outcomeOf(await sale.on(start()).status())).toBe('503 store_unavailable');
});

test('the products of sales that are open or about to open are the ones to warm', async () => {
  const instance = start();
  const sales = {
    soon: { startsAt: inMs(300_000) },
    later: { startsAt: inMs(900_000) },
    over: { endsAt: inMs(-1000) },
    scratch: { rehearsal: true },
  };
  for (const [productId, terms] of Object.entries(sales)) {
    await addProduct(stores, productId);
    await openSale(instance, { productId, ...terms });
  }
  expect((await instance.services.sales.productsToWarm()).filter((id) => id in sales)).toEqual(['soon']);
  expect(await instance.services.sales.warmingDueInMs()).toBe(0);
});

test('a lone poll waits for an election only on an instance that is new, or has lately seen another', async () => {
  const instance = startStill();
  const sale = await openSale(instance);
  async function commandsOfPoll(afterMs: number) {
    instance.clock.ms += afterMs;
    await stores.redis.del('none', ...(await stores.redis.keys(`*:${sale.id}:v1`)));
    const meter = await stores.meter();
    expect((await sale.status()).status).toBe(200);
    await instance.settled();
    return [...new Set(meter.redisCalls.map((call) => JSON.parse(call)[0]))].filter((name) => name !== 'EVAL');
  }
  expect(await commandsOfPoll(0)).toEqual(['HMGET', 'SET', 'TIME', 'EVALSHA']);
  expect(await commandsOfPoll(11_000)).toEqual(['HMGET', 'TIME', 'EVALSHA']);

  // Another instance's snapshot, made to last in Redis however slow the machine.
  await eventually(async () => {
    const other = start();
    await sale.on(other).status();
    await other.settled();
    const [key = 'none'] = await stores.redis.keys(`*:snapshot:*:${sale.id}:v1`);
    return (await stores.redis.pexpire(key, 3_600_000)) === 1;
  });
  instance.clock.ms += 2000;
  expect((await sale.status()).headers.get('cache-status')).toContain('detail=redis');
  await instance.settled();
  expect(await commandsOfPoll(3000)).toContain('SET');
});

test('a snapshot from before an edit that is published after it is replaced by the instance that edited', async () => {
  const [editor, other] = [start(), start()];
  const sale = await openSale(editor, { title: 'Before' });
  const publishing = stores.faults.redis.holdRequest('Before');
  await sale.on(other).status();
  await publishing.reached;
  await sale.patch({ title: 'After' });
  publishing.release();
  await other.settled();
  expect((await sale.status()).body.title).toBe('After');
  await editor.settled();
  expect((await sale.on(start()).status()).body.title).toBe('After');
});
