-- Entries with the state that their offer and the clock give them.
create or replace view breakwater.entry_documents as
select entry.queue_id, queue.sale_id, entry.number, entry.id, entry.shopper_id, entry.created_at, sale.rehearsal, shown.state,
  breakwater.entry_json(entry, queue.sale_id, basket.lines, shown.state,
    case when entry.reservation_id is not null then breakwater.reservation_json(hold) end) as document,
  breakwater.ticket_stub(entry, basket.item_codes) as stub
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
