-- The live closure, if any, with those of its holders that the caller does not have yet.
create or replace function breakwater.bulletin_json(sale breakwater.sales, moment timestamptz, known_epoch text, known_length integer)
returns json language plpgsql stable as $$
declare
  list_epoch text;
  holders_from integer;
begin
  if sale.closed_until <= moment then
    return null;
  end if;
  -- A failover or a restore can shorten the list, so each start of the server names a new one, as does `breakwater disown`.
  select concat_ws('-', sale.epoch, extract(epoch from pg_postmaster_start_time()), left(lineage::text, 8))
  into list_epoch from breakwater.outbox_state;
  holders_from := case when known_epoch = list_epoch then known_length else 0 end;
  return json_build_object(
    'msLeft', floor(extract(epoch from sale.closed_until - moment) * 1000),
    'notice', json_build_object(
      'epoch', list_epoch, 'holdersLength', sale.holders_length, 'refusal', sale.closed_with,
      'items', (
        select json_object_agg(id, json_build_object('cap', cap, 'unsold', stock - sold))
        from breakwater.sale_items where sale_id = sale.id)),
    'holdersFrom', holders_from,
    'holders', (
      select coalesce(string_agg(fingerprints, '' order by start), '')
      from breakwater.sale_holders where sale_id = sale.id and start >= holders_from));
end $$;
