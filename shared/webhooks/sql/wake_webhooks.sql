-- Tells the instance that sent this statement to start delivering, at no cost in round trips. Unlike NOTIFY it needs
-- no connection that stays open, and unlike a NOTICE no setting can hide it.
create or replace function breakwater.wake_webhooks() returns void language plpgsql as $$
begin
  if current_setting('breakwater.webhooks_woken', true) is distinct from 'yes' then
    perform set_config('breakwater.webhooks_woken', 'yes', true);
    raise info 'breakwater: webhooks are due';
  end if;
end $$;
