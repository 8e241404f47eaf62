create or replace function breakwater.create_key(new_name text, new_role text, new_sha256 text, new_hint text, most integer)
returns json language plpgsql as $$
declare
  made breakwater.api_keys;
begin
  -- Writers take turns, or several could pass the same checks. Readers are not held up.
  lock table breakwater.api_keys in share row exclusive mode;
  if exists (select from breakwater.api_keys where name = new_name) then
    return '{"outcome": "name_taken"}';
  elsif (select count(*) from breakwater.api_keys) >= most then
    return '{"outcome": "too_many_keys"}';
  end if;
  insert into breakwater.api_keys (name, role, sha256, hint) values (new_name, new_role, new_sha256, new_hint)
  returning * into made;
  return json_build_object('outcome', 'created', 'id', made.id, 'createdAt', breakwater.iso_time(made.created_at));
end $$;
