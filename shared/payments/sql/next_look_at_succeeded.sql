-- A bank can reject a refund up to 30 days after it has succeeded, so it is looked at ever more rarely until then.
create or replace function breakwater.next_look_at_succeeded(since timestamptz) returns timestamptz language sql stable as $$
  select case when since > now() - interval '30 days' then now() + greatest(now() - since, interval '1 day') end
$$;
