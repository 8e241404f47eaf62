-- Ends a sale now. One that has not started gets a window of a millisecond, and one that has ended stays as it is.
create or replace function breakwater.end_sale(target text) returns json language plpgsql as $$
declare
  sale breakwater.sales := breakwater.lock_sale(target);
  moment timestamptz := date_trunc('milliseconds', clock_timestamp());
begin
  if sale.id is null then
    return '{"outcome": "not_found"}';
  elsif sale.ends_at > moment then
    update breakwater.sales
    set ends_at = moment, starts_at = least(starts_at, moment - interval '1 millisecond'), revision = revision + 1
    where id = target returning * into sale;
  end if;
  perform breakwater.announce_sale(target);
  return json_build_object('outcome', 'saved', 'sale', breakwater.sale_json(sale));
end $$;
