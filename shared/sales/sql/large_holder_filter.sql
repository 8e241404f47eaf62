-- The filter for a lease that came without one. It needs no lock on the sale, since a filter that is built after its
-- lease has every key that won before. Null if another caller is building it, or if it is too big to hand round.
create or replace function breakwater.large_holder_filter(target text) returns json language plpgsql as $$
declare
  holders text[];
begin
  if not pg_try_advisory_xact_lock(hashtextextended('breakwater.holder_filter:' || target, 0)) then
    return null;
  end if;
  holders := breakwater.holder_filter(target, 250000);
  if holders is null then
    update breakwater.sales set has_outgrown_filter = true where id = target;
  end if;
  return to_json(holders);
end $$;
