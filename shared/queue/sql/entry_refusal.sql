-- Why a shopper who has no live entry cannot make this one, or null if they can. `units` has a key for each item.
create or replace function breakwater.entry_refusal(sale breakwater.sales, units jsonb, request jsonb) returns jsonb
language plpgsql as $$
declare
  lines jsonb := request -> 'lines';
  refusal jsonb;
begin
  for position in 0 .. jsonb_array_length(lines) - 1 loop
    if not units ? (lines -> position ->> 'itemId') then
      return jsonb_build_object('outcome', 'unknown_item', 'itemId', lines -> position -> 'itemId');
    end if;
  end loop;
  refusal := breakwater.basket_refusal(sale, request ->> 'shopperId', lines);
  if refusal is null and sale.eligibility is not null then
    return breakwater.admit_shopper(sale, request);
  end if;
  return refusal;
end $$;
