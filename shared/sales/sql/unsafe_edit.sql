-- Why these terms and items cannot replace the sale's own, or null if they can.
create or replace function breakwater.unsafe_edit(sale breakwater.sales, wanted breakwater.sales, items breakwater.sale_items[])
returns text language plpgsql stable as $$
declare
  has_had_hold boolean := breakwater.has_had_hold(sale.id);
  most_units bigint;
begin
  if sale.rehearsal <> wanted.rehearsal then
    return 'A rehearsal cannot become a real sale, nor a real sale a rehearsal.';
  elsif has_had_hold and sale.currency <> wanted.currency then
    return 'The currency cannot change after the first hold.';
  elsif has_had_hold and sale.limit_group is distinct from wanted.limit_group then
    return 'The limitGroup cannot change after the first hold.';
  elsif sale.limit_per_shopper > wanted.limit_per_shopper then
    select sum(units) into most_units from breakwater.sales other join breakwater.reservations on sale_id = other.id
    where (other.id = sale.id or (other.limit_group = sale.limit_group and other.rehearsal = sale.rehearsal))
      and state in ('held', 'confirmed') and units > 0 and (state = 'confirmed' or expires_at > now())
    group by shopper_id having bool_or(other.id = sale.id) order by 1 desc limit 1;
    if most_units > wanted.limit_per_shopper then
      return format('A shopper already has %s units, so limitPerShopper cannot go below that.', most_units);
    end if;
  end if;
  return (
    select min(case
      when not has_had_hold then case when was.stock + next.initial_stock - was.initial_stock < 0
        then format('Item "%s" has had %s units cut, so its initialStock cannot go below that.', id, was.initial_stock - was.stock) end
      when next.id is null
        then format('Item "%s" cannot be removed after the first hold. Cut its stock instead.', id)
      when (next.product_id, next.variant_id) is distinct from (was.product_id, was.variant_id)
        then format('Item "%s" cannot change its product or variant after the first hold.', id)
      when next.initial_stock <> was.initial_stock
        then format('The initialStock of item "%s" stays %s after the first hold. Send a stock delta instead.', id, was.initial_stock)
    end)
    from breakwater.sale_items was left join unnest(items) next using (id)
    where was.sale_id = sale.id);
end $$;
