-- The refusal that these lines earn for want of stock, or null. `measure` is 'available', or 'cap' under a closure.
create or replace function breakwater.shortage(shelf jsonb, lines jsonb, measure text) returns jsonb language plpgsql immutable as $$
declare
  line jsonb;
  item jsonb;
  refusal jsonb;
begin
  for position in 0 .. jsonb_array_length(lines) - 1 loop
    line := lines -> position;
    item := shelf -> (line ->> 'itemId');
    if line -> 'quantity' > item -> 'unsold' then
      return jsonb_build_object('outcome', 'sold_out', 'itemId', line -> 'itemId');
    elsif refusal is null and line -> 'quantity' > item -> measure then
      refusal := jsonb_build_object('outcome', 'all_held', 'itemId', line -> 'itemId');
    end if;
  end loop;
  return refusal;
end $$;
