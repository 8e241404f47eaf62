create or replace function breakwater.snowflake() returns text language sql as $$
  select (((extract(epoch from clock_timestamp()) * 1000)::bigint - 1288834974657) << 22 | nextval('breakwater.snowflakes'))::text
$$;
