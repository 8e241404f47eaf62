-- Runs the features' parts of an erasure, in order: see RowErasure in erasure.ts. Returns the number of records.
create or replace function breakwater.erase_shopper(shopper text, records_query text, statements text[]) returns integer
language plpgsql as $$
declare
  alias text := 'erased-' || gen_random_uuid();
  sale_ids text[];
  statement text;
begin
  -- Erasures take turns, since each locks several sales.
  perform pg_advisory_xact_lock(hashtextextended('breakwater.erasure', 0));
  execute format('select array(%s)', records_query) into sale_ids using shopper;
  foreach statement in array statements loop
    execute statement using shopper, alias, sale_ids;
  end loop;
  if starts_with(current_query(), '/*audit ') then
    perform breakwater.write_audit_entry(false);
  end if;
  return cardinality(sale_ids);
end $$;
