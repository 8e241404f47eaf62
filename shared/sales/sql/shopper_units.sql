-- What counts towards a shopper's limit in this sale. The caller has its lock.
create or replace function breakwater.shopper_units(sale breakwater.sales, shopper text) returns bigint
language plpgsql stable as $$
begin
  return (select coalesce(sum(units), 0) from breakwater.counted_holds(sale, shopper));
end $$;
