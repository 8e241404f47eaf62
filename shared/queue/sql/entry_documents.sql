-- Entries as the API shows them. `stub` is what a ticket is made from.
create or replace view breakwater.entry_documents as
select entry.queue_id, queue.sale_id, entry.number, entry.id, entry.shopper_id, entry.created_at, sale.rehearsal, shown.state,
  json_build_object(
    'id', entry.id, 'saleId', queue.sale_id, 'shopperId', entry.shopper_id, 'state', shown.state, 'lines', basket.lines,
    'inDraw', entry.early, 'createdAt', breakwater.iso_time(entry.created_at),
    'reservation', case when entry.reservation_id is not null then breakwater.reservation_json(hold) end) as document,
  json_build_object(
    'queue', entry.queue_id, 'number', entry.number, 'basket', entry.basket_id, 'arrivals', entry.arrivals,
    'items', basket.item_codes) as stub
from breakwater.entries entry
join breakwater.queues queue on queue.id = entry.queue_id
join breakwater.sales sale on sale.id = queue.sale_id
join breakwater.queue_baskets basket on basket.id = entry.basket_id
left join breakwater.reservations hold on hold.id = entry.reservation_id,
lateral (
  select case
    when entry.state = 'waiting' and (entry.number <= queue.missed_through or sale.ends_at <= now()) then 'missed'
    when entry.state <> 'offered' then entry.state
    when hold.state = 'confirmed' then 'bought'
    when hold.state = 'cancelled' then 'left'
    when hold.state = 'held' and hold.expires_at > now() then 'offered'
    else 'lapsed'
  end as state
) shown;
