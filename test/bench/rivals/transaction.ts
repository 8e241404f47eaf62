import { postgres } from './clients.ts';
import { saleApp } from './sale.ts';

const TABLES = `
  create table if not exists stock (item text primary key, available integer not null);
  create table if not exists holds (sale text, shopper text, quantity integer, primary key (sale, shopper))`;

export function createApp(env) {
  const pool = postgres(env);
  return saleApp(env, {
    open: (stock: string, units: number) =>
      pool.query(TABLES).then(() => pool.query('insert into stock values ($1, $2)', [stock, units])),
    async reserve({ sale, stock, shopper, quantity }) {
      const client = await pool.connect();
      try {
        await client.query('begin');
        await client.query('insert into holds values ($1, $2, $3)', [sale, shopper, quantity]);
        // Last, so that the one contended row stays locked for as short a time as it can.
        const taken = await client.query(
          'update stock set available = available - $2 where item = $1 and available >= $2',
          [stock, quantity],
        );
        await client.query(taken.rowCount === 1 ? 'commit' : 'rollback');
        return taken.rowCount === 1 ? 'held' : 'sold_out';
      } finally {
        client.release();
      }
    },
  });
}
