-- A sale's {snapshot, holders}. With `leased` the caller has the sale's lock, and the snapshot has its live lease.
-- `holders` is that lease's filter, unless the caller knows its version already.
create or replace function breakwater.snapshot_json(
  sale breakwater.sales, leased boolean, known_version text, for_purchase boolean
) returns json language plpgsql as $$
declare
  version text;
  holders text[];
  lease json;
begin
  if leased then
    -- Whatever changes the filter writes to the ledger. The time tells a row from one that a restore has lost.
    version := coalesce((
      select seq || '@' || extract(epoch from created_at) from breakwater.stock_ledger
      where sale_id = sale.id order by seq desc limit 1), 'empty');
    if version is distinct from known_version then
      holders := breakwater.holder_filter(sale.id);
      sale.holds := (select count(*) from breakwater.holds_of(sale.id));
      update breakwater.sales set holds = sale.holds where id = sale.id and holds <> sale.holds;
    end if;
    lease := json_build_object(
      'until', floor(extract(epoch from sale.lease_until) * 1000), 'refusal', sale.lease_refusal,
      'holdersVersion', version, 'holds', sale.holds,
      'caps', array(select cap from breakwater.sale_items where sale_id = sale.id order by position));
  end if;
  return json_build_object('holders', holders, 'snapshot', json_build_object(
    'takenAt', floor(extract(epoch from statement_timestamp()) * 1000), 'lease', lease,
    'isForTickets', for_purchase and not leased,
    'queued', breakwater.queued_items(sale), 'sale', breakwater.sale_json(sale)));
end $$;
