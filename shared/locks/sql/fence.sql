-- Users call this inside their own transaction. The row lock lasts until it ends, so no other holder's write
-- can come between the check and the commit.
create or replace function breakwater.fence(resource text, token bigint) returns void language plpgsql as $$
begin
  insert into breakwater.fences as seen values (fence.resource, fence.token, now())
  on conflict on constraint fences_pkey do update set token = excluded.token, used_at = excluded.used_at
  where seen.token <= excluded.token;
  if not found then
    raise sqlstate 'BW001' using message = format('The fencing token %s is stale: %L has seen a newer one.', token, resource);
  end if;
end $$;
