-- The holds and orders that count towards a shopper's limit in this sale, with those in sales that share the limit.
-- A due hold in such a sale does not count: lock_sale() sees to it that it can come back only as a late payment.
create or replace function breakwater.counted_holds(sale breakwater.sales, shopper text)
returns setof breakwater.reservations language plpgsql stable set enable_seqscan = off set jit = off as $$
begin
  return query
    select hold.* from (select * from breakwater.reservations where shopper_id = shopper offset 0) hold
    where state in ('held', 'confirmed') and units > 0 and (sale_id = sale.id or (
      (state = 'confirmed' or expires_at > now()) and exists (
        select from breakwater.sales other
        where other.id = sale_id and other.limit_group = sale.limit_group and other.rehearsal = sale.rehearsal)));
end $$;
