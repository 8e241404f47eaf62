import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { useShop } from '../sales/sale-kit.ts';
import { openDraw, orderOf } from './queue-kit.ts';

const { start } = await useShop();

const item = fc.constantFrom('a', 'b', 'c');
const baskets = fc.array(fc.dictionary(item, fc.integer({ min: 1, max: 3 }), { minKeys: 1, maxKeys: 2 }), {
  maxLength: 10,
});
const restocks = fc.array(fc.tuple(item, fc.integer({ min: 1, max: 5 })), { minLength: 3, maxLength: 7 });

test('whatever the baskets and restocks, offers go as a walk down the line would give them, and only those are called', async () => {
  const api = start();
  async function holds(early, late, restocked) {
    const sale = await openDraw(api, { stock: { a: 0, b: 0, c: 0 }, limitPerShopper: 6 });
    const named = (prefix: string, all) => Object.fromEntries(all.map((units, n) => [`${prefix}-${n}`, units]));
    const drawn = Object.values(await sale.line(named('early', early)));
    await sale.start();
    const followers = Object.values(await sale.line(named('late', late)));
    await sale.advance();
    const line = [...orderOf(await sale.draw()).map((id) => drawn.find((entry) => entry.id === id)), ...followers];

    const [free, offered] = [{ a: 0, b: 0, c: 0 }, []];
    for (const [itemId, delta] of restocked) {
      await sale.adjust(itemId, delta);
      await sale.advance();
      free[itemId] += delta;
      for (const { id, lines } of line) {
        if (offered.includes(id) || lines.some((asked) => asked.quantity > free[asked.itemId])) continue;
        for (const asked of lines) free[asked.itemId] -= asked.quantity;
        offered.push(id);
      }
    }
    expect(await sale.offered()).toEqual(offered);
    for (const entry of line) expect((await sale.poll(entry)).body.state === 'called').toBe(offered.includes(entry.id));
    await sale.counts();
  }
  await fc.assert(fc.asyncProperty(baskets, baskets, restocks, holds), { seed: 1, numRuns: 20 });
});
