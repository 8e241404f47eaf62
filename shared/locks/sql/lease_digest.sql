-- Neither part can hold a control character, so no two pairs give the same text.
create or replace function breakwater.lease_digest(owner text, lease_id text) returns bytea language sql stable as $$
  select sha256(convert_to(owner || chr(10) || lease_id, 'UTF8'))
$$;
