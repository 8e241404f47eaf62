-- A json column can hold a NUL or half of a surrogate pair, which jsonb refuses.
create or replace function breakwater.loggable(fields json) returns jsonb language sql immutable as $$
  select regexp_replace(fields::text, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\ufffd', 'gi')::jsonb
$$;
