-- Stores a sale's queue and eligibility, after its items, and returns the sale.
-- Terms from an instance of an earlier release name neither, and change neither.
create or replace function breakwater.save_queue(sale breakwater.sales, terms jsonb) returns breakwater.sales language plpgsql as $$
declare
  target text := sale.id;
begin
  update breakwater.sales set
    queue = nullif(coalesce(terms -> 'queue', queue), 'null') - '{commitment, drawnAt, waiting, progress}'::text[],
    eligibility = nullif(coalesce(terms -> 'eligibility', eligibility), 'null')
  where id = target returning * into sale;
  if sale.queue is null then
    delete from breakwater.queues where sale_id = target;
    return sale;
  end if;

  -- A draw stands when the start is put off, unless nobody has entered. Its secret is public, so the next needs a new one.
  delete from breakwater.queues where sale_id = target and sealed and entries = 0 and sale.starts_at > clock_timestamp();
  insert into breakwater.queues (sale_id) values (target) on conflict do nothing;
  insert into breakwater.queue_items (queue_id, item_id)
  select queue.id, item.id from breakwater.queues queue join breakwater.sale_items item using (sale_id) where sale_id = target
  on conflict do nothing;
  return sale;
end $$;
