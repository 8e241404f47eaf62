-- Whom a sold-out lease may not refuse: each (shopper, key) that ever won, and each shopper who has units now.
-- A fingerprint's low byte picks one of 256 buckets, and its other six hex digits go into that bucket's text.
-- Null if the sale has had more than `most_holds`.
create or replace function breakwater.holder_filter(target text, most_holds integer) returns text[]
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
begin
  if exists (select from breakwater.holds_of(target) offset most_holds) then
    return null;
  end if;
  return array(
    with prints as (
      select unnest(array[
        coalesce(key_fingerprint, breakwater.fingerprint(shopper_id || E'\n' || idempotency_key)),
        case when state in ('held', 'confirmed') and units > 0
          then coalesce(shopper_fingerprint, breakwater.fingerprint(shopper_id)) end]) as print
      from breakwater.holds_of(target)
      union all
      -- So that an empty bucket has its row too.
      select generate_series(-256, -1)
    )
    select coalesce(string_agg(lpad(to_hex(print >> 8), 6, '0'), '') filter (where print >= 0), '')
    from prints where print is not null group by print & 255 order by print & 255);
end $$;
