-- One order, by a plan that the connection keeps. With a shopper, anyone else's is null.
create or replace function breakwater.order_json(target uuid, shopper text default null) returns json
language plpgsql stable set enable_seqscan = off set jit = off as $$
begin
  return (select document from breakwater.order_documents where id = target and shopper_id = coalesce(shopper, shopper_id));
end $$;
