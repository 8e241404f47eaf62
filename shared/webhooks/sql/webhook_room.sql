-- How many more messages the whole fleet may have on their way to this receiver.
create or replace function breakwater.webhook_room(webhook breakwater.webhooks) returns integer language sql as $$
  select greatest(0, case when webhook.throttled_until is null then 64 else 4 end - count(*))::integer
  from breakwater.webhook_messages
  where webhook_id = webhook.id and lease is not null and next_attempt_at > clock_timestamp()
$$;
