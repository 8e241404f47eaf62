import { luaSale } from './lua-drop.ts';
import { saleApp } from './sale.ts';

/** The script, behind the usual flag in memory. An instance that has seen an item sold out never sells it again. */
export function createApp(env) {
  const { open, reserve } = luaSale(env);
  const soldOut = new Set<string>();
  return saleApp(env, {
    open,
    async reserve(order) {
      const code = soldOut.has(order.stock) ? 'sold_out' : await reserve(order);
      if (code === 'sold_out') soldOut.add(order.stock);
      return code;
    },
  });
}
