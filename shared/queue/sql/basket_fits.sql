-- Whether `units`, an object of counts by item, has enough for all these lines.
create or replace function breakwater.basket_fits(lines jsonb, units jsonb) returns boolean language plpgsql immutable as $$
begin
  for position in 0 .. jsonb_array_length(lines) - 1 loop
    if lines -> position -> 'quantity' > coalesce(units -> (lines -> position ->> 'itemId'), '0') then
      return false;
    end if;
  end loop;
  return true;
end $$;
