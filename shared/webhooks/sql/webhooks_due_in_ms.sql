-- The time until some message can be claimed, or null if none waits. For a receiver with no room, that is when a
-- lease runs out: until then its messages are the business of those who hold the leases.
create or replace function breakwater.webhooks_due_in_ms() returns double precision language sql as $$
  select 1000 * extract(epoch from min(greatest(due_at, throttled_until)) - clock_timestamp())
  from breakwater.webhooks webhook, lateral (
    select case when breakwater.webhook_room(webhook) > 0
      then (select min(next_attempt_at) from breakwater.webhook_messages where webhook_id = webhook.id and state = 'pending')
      else (select min(next_attempt_at) from breakwater.webhook_messages where webhook_id = webhook.id and lease is not null
        and next_attempt_at > clock_timestamp())
    end as due_at
  ) next
  where disabled_reason is null and due_at is not null
$$;
