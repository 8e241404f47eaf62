create or replace function breakwater.test_webhook(target text) returns json language plpgsql as $$
declare
  message_id uuid := gen_random_uuid();
  is_off boolean := (select disabled_reason is not null from breakwater.webhooks where id = target);
begin
  if is_off is not false then
    return json_build_object('outcome', case when is_off then 'webhook_disabled' else 'not_found' end);
  end if;
  insert into breakwater.webhook_messages (webhook_id, id, type, data, created_at)
  values (target, message_id, 'webhook.test', json_build_object('webhookId', target), clock_timestamp());
  perform breakwater.wake_webhooks();
  return json_build_object('outcome', 'queued', 'messageId', message_id);
end $$;
