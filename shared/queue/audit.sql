-- One statement, and so one snapshot. It works the ranks out afresh from the seed, and trusts no stored order.
with queue as (
  select * from breakwater.queues where sale_id = $1
), ranked as materialized (
  select entry.id, basket_id, state, reservation_id, breakwater.entry_rank(seed, entry.id, early, number) as rank,
    coalesce(settled_after, queue.offers) as outwaited
  from queue join breakwater.entries entry on queue_id = queue.id
), offers as (
  select id, reservation_id, rank, outwaited + 1 as turn, max(rank) over (order by outwaited) as furthest
  from ranked where state = 'offered'
), overtaken as (
  -- Of the entries of one basket that waited through the same offers, the first stands for all.
  select basket_id, outwaited, min(ranked.rank) as rank
  from ranked join (select turn, furthest from offers) offer on turn = outwaited
  where ranked.rank < furthest group by 1, 2
)
select
  array(
    select json_build_object('lines', lines, 'rank', rank, 'outwaited', outwaited)
    from overtaken join breakwater.queue_baskets basket on basket.id = basket_id
  ) as overtaken,
  array(
    select json_build_object(
      'itemId', item_id, 'freed', stock_delta - held_delta - sold_delta,
      'offer', case when offers.id is not null then json_build_object('entryId', offers.id, 'rank', rank, 'turn', turn) end)
    from breakwater.stock_ledger ledger left join offers on kind = 'held' and offers.reservation_id = ledger.reservation_id
    where sale_id = $1 and exists (select from overtaken) order by seq
  ) as movements,
  array(
    select format('%s %s by the rows and %s by the counter.', counted, what, counter) from (values
      ('entries wait', (select count(*) from ranked where state = 'waiting'), queue.waiting),
      ('offers were made', (select count(*) from offers join breakwater.reservations hold on hold.id = reservation_id), queue.offers)
    ) counts (what, counted, counter) where counted <> counter
  ) as miscounts
from queue
