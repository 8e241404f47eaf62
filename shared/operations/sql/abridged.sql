-- Puts its size in place of each field over 4 KB.
create or replace function breakwater.abridged(fields jsonb) returns jsonb language sql immutable strict as $$
  select coalesce(jsonb_object_agg(key, case when bytes > 4096 then to_jsonb(format('(%s bytes)', bytes)) else value end), '{}')
  from jsonb_each(fields), octet_length(value::text) bytes
$$;
