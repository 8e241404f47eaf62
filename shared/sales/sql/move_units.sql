-- Moves all the units of these reservations. A sign is 1 for into that count, -1 for out of it, or 0.
create or replace function breakwater.move_units(holds breakwater.reservations[], movement text, held_sign integer, sold_sign integer)
returns void language plpgsql as $$
begin
  if cardinality(holds) > 0 then
    insert into breakwater.stock_ledger (sale_id, item_id, kind, held_delta, sold_delta, reservation_id)
    select hold.sale_id, line."itemId", movement, held_sign * line.quantity, sold_sign * line.quantity, hold.id
    from unnest(holds) hold, jsonb_to_recordset(hold.lines) line ("itemId" text, quantity integer);
  end if;
end $$;
