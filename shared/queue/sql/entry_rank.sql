-- Offers go to the lowest rank first, and among equals to the lowest number. An early entry's rank is the first
-- 48 bits of SHA-256("<seed>:<id>"), and the late ones follow from 2^48. shared/queue/draw.ts does the same sums.
create or replace function breakwater.entry_rank(seed text, id uuid, early boolean, number integer) returns bigint
language sql stable as $$
  select case when early
    then ('x' || encode(substr(sha256(convert_to(seed || ':' || id::text, 'UTF8')), 1, 6), 'hex'))::bit(48)::bigint
    else (1::bigint << 48) + number end
$$;
