-- The parts of `own` that `other` lacks or has otherwise. Lists of things with ids, such as variants, are compared by id.
create or replace function breakwater.differing(own jsonb, other jsonb) returns jsonb language plpgsql immutable as $$
begin
  if jsonb_typeof(own) = 'array' and jsonb_typeof(other) = 'array'
    and not exists (select from jsonb_array_elements(own || other) item where item ->> 'id' is null) then
    own := (select coalesce(jsonb_object_agg(item ->> 'id', item), '{}') from jsonb_array_elements(own) item);
    other := (select coalesce(jsonb_object_agg(item ->> 'id', item), '{}') from jsonb_array_elements(other) item);
  end if;
  if jsonb_typeof(own) = 'object' and jsonb_typeof(other) = 'object' then
    return (
      select coalesce(jsonb_object_agg(key, breakwater.differing(mine.value, theirs.value)), '{}')
      from jsonb_each(own) mine left join jsonb_each(other) theirs using (key)
      where mine.value is distinct from theirs.value);
  end if;
  return own;
end $$;
