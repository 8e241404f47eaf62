create or replace function breakwater.sha256_hex(message text) returns text language sql stable as $$
  select encode(sha256(convert_to(message, 'UTF8')), 'hex')
$$;
