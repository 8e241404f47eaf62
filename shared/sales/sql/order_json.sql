-- One order, by a plan that the connection keeps.
create or replace function breakwater.order_json(target uuid) returns json
language plpgsql stable set enable_seqscan = off set jit = off as $$
begin
  return (select document from breakwater.order_documents where id = target);
end $$;
