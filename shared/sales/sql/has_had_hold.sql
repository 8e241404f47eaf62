create or replace function breakwater.has_had_hold(target text) returns boolean
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
begin
  return exists (select from breakwater.holds_of(target));
end $$;
