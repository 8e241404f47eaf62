-- An event's data, as it would be if the event were made after its shopper's erasure.
create or replace function breakwater.without_shopper(document jsonb, alias text) returns jsonb language plpgsql immutable as $$
begin
  if jsonb_typeof(document) <> 'object' then
    return document;
  end if;
  return (
    select coalesce(jsonb_object_agg(key, case
      when key = 'shopperId' then to_jsonb(alias)
      when key in ('metadata', 'customer', 'reason', 'email', 'resumeUrl') then 'null'
      else breakwater.without_shopper(value, alias) end), '{}')
    from jsonb_each(document));
end $$;
