-- Deletes what has outlived its retention, about `most` rows of each kind. Returns the largest of the counts.
create or replace function breakwater.prune_records(message_days integer, queue_days integer, audit_days integer, most integer)
returns integer language plpgsql set plan_cache_mode = force_custom_plan as $$
declare
  messages integer;
  entries integer;
begin
  delete from breakwater.webhook_messages where seq = any (array(
    select seq from breakwater.webhook_messages where created_at < now() - make_interval(days => message_days)
    order by created_at limit most for update skip locked));
  get diagnostics messages = row_count;
  delete from breakwater.audit_log where id = any (array(
    select id from breakwater.audit_log where at < now() - make_interval(days => audit_days)
    order by at limit most for update skip locked));
  get diagnostics entries = row_count;
  return greatest(messages, entries, breakwater.prune_queues(now() - make_interval(days => queue_days), most));
end $$;
