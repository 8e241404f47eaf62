-- One statement, and so one snapshot: it takes no lock, and is exact while the sale runs.
with holds as (
  select * from breakwater.reservations where state in ('held', 'confirmed') and sale_id = $1
), paid as (
  select * from breakwater.orders where sale_id = $1
), bought as (
  select line.*, reservation_id, shopper_id from paid join breakwater.order_lines line on order_id = paid.id
), reserved as (
  select id, shopper_id, state, expires_at, line."itemId" as item_id, line.quantity
  from holds, jsonb_to_recordset(lines) line ("itemId" text, quantity integer)
), returned as (
  select order_id, line."itemId" as item_id, line.quantity, restock
  from paid join breakwater.refunds on order_id = paid.id, jsonb_to_recordset(lines) line ("itemId" text, quantity integer)
), owned as (
  select item_id, shopper_id, quantity as held, case when expires_at <= now() then quantity else 0 end as due, 0 as sold
  from reserved where state = 'held'
  union all
  select item_id, shopper_id, 0, 0, quantity - restocked from bought
), recounted as (
  select item_id, sum(held) as held, sum(due) as due, sum(sold) as sold from owned group by item_id
), ledger as (
  select item_id, sum(stock_delta) as stock, sum(held_delta) as held, sum(sold_delta) as sold
  from breakwater.stock_ledger where sale_id = $1 group by item_id
), counted as (
  -- Each item three ways: by its counters, by the ledger and by the rows. Holds that are due are still among the held.
  select id, position, item.stock, item.held, item.sold, coalesce(due, 0) as due,
    coalesce(ledger.stock, 0) as ledger_stock, coalesce(ledger.held, 0) as ledger_held, coalesce(ledger.sold, 0) as ledger_sold,
    coalesce(recounted.held, 0) as rows_held, coalesce(recounted.sold, 0) as rows_sold
  from breakwater.sale_items item
  left join ledger on ledger.item_id = item.id
  left join recounted on recounted.item_id = item.id
  where sale_id = $1
)
select
  array(
    select json_build_object('id', id, 'stock', ledger_stock,
      'available', ledger_stock - (rows_held - due) - rows_sold, 'held', rows_held - due, 'sold', rows_sold)
    from counted order by position
  ) as items,
  array(
    select format('Item "%s": %s.', id, problem) from counted, lateral (values
      (1, rows_held + rows_sold > ledger_stock,
        format('%s held and %s sold are more than its stock of %s', rows_held, rows_sold, ledger_stock)),
      (2, stock <> ledger_stock, format('stock is %s by the ledger and %s by the counter', ledger_stock, stock)),
      (3, rows_held <> ledger_held or rows_held <> held,
        format('held is %s by the rows, %s by the ledger and %s by the counter', rows_held, ledger_held, held)),
      (4, rows_sold <> ledger_sold or rows_sold <> sold,
        format('sold is %s by the rows, %s by the ledger and %s by the counter', rows_sold, ledger_sold, sold))
    ) checks (place, has_failed, problem)
    where has_failed order by position, place
  ) || array(
    select format('Shopper "%s" is over the limit.', shopper_id) from (
      select shopper_id from owned group by shopper_id having sum(held + sold) > sale.limit_per_shopper
      union
      -- Each sale of a group counts against its own limit, so the highest of those that a shopper has units in applies.
      select shopper_id from breakwater.sales other join breakwater.reservations on sale_id = other.id
      where other.limit_group = sale.limit_group and other.rehearsal = sale.rehearsal
        and state in ('held', 'confirmed') and units > 0 and (state = 'confirmed' or expires_at > now())
      group by shopper_id having bool_or(other.id = sale.id) and sum(units) > max(other.limit_per_shopper)
    ) shoppers limit 100
  ) || array(
    select distinct format('Reservation %s and its order do not agree.', id) from (
      select id, item_id, quantity from reserved where state = 'confirmed'
      union all
      select reservation_id, item_id, -quantity from bought
    ) sides group by id, item_id having sum(quantity) <> 0 limit 100
  ) || array(
    select distinct format('Order %s and its refunds do not agree.', order_id) from (
      select order_id, item_id, refunded, restocked from bought
      union all
      select order_id, item_id, -quantity, case when restock then -quantity else 0 end from returned
    ) sides group by order_id, item_id having sum(refunded) <> 0 or sum(restocked) <> 0 limit 100
  ) as problems
from breakwater.sales sale where id = $1
