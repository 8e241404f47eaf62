-- Newest first. Null if there is no such webhook.
create or replace function breakwater.attempts_of_webhook(target text, only_message uuid, before bigint, most integer)
returns json language plpgsql stable set plan_cache_mode = force_custom_plan as $$
begin
  return (select to_json(array(
    select json_build_object('cursor', attempt.seq::text, 'item', json_build_object(
      'messageId', message.id, 'type', type, 'at', breakwater.iso_time(attempt.created_at),
      'ok', coalesce(status between 200 and 299, false), 'status', status, 'error', error, 'durationMs', duration_ms))
    from breakwater.webhook_attempts attempt join breakwater.webhook_messages message on message.seq = message_seq
    where attempt.webhook_id = target and (before is null or attempt.seq < before)
      and (only_message is null or message.webhook_id = target and message.id = only_message)
    order by attempt.seq desc limit most))
  from breakwater.webhooks where id = target);
end $$;
