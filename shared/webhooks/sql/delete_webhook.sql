create or replace function breakwater.delete_webhook(target text) returns void language sql as $$
  delete from breakwater.webhooks where id = target;
  delete from breakwater.webhook_messages where webhook_id = target;
$$;
