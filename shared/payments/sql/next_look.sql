-- When to look again at something that has waited since then: at every run for half an hour, and in the end hourly.
create or replace function breakwater.next_look(since timestamptz) returns timestamptz language sql volatile as $$
  select clock_timestamp() + case
    when since > now() - interval '30 minutes' then interval '0'
    else least((now() - since) / 10, interval '1 hour') end
$$;
