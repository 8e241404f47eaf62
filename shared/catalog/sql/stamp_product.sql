create or replace function breakwater.stamp_product() returns trigger language plpgsql as $$
begin
  new.size_kb := 10 * ceil((octet_length(to_json(new.description)::text) + octet_length(new.images::text)
    + octet_length(new.variants::text) + coalesce(octet_length(new.attributes::text), 0)) / 10000.0);
  -- Also for a row that is copied back in with its old time, which would bring back its old ETag.
  if tg_op = 'INSERT' then
    new.updated_at := clock_timestamp();
    return new;
  end if;
  new.version := old.version;
  new.updated_at := old.updated_at;
  if new is distinct from old then
    new.version := old.version + 1;
    new.updated_at := clock_timestamp();
  end if;
  return new;
end $$;
