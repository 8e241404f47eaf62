-- No old secret outlasts the overlap, so an overlap of 0 ends them all. Up to five are kept, so that a rotation that is
-- sent again after a lost reply does not end the one that the receiver has.
create or replace function breakwater.rotate_webhook_secret(target text, new_secret text, overlap_seconds integer)
returns jsonb language sql as $$
  update breakwater.webhooks webhook set secret = new_secret, retired_secrets = (
    select coalesce(jsonb_agg(kept), '[]') from (
      select secret, least(until, now() + overlap_seconds * interval '1 s') as until
      from jsonb_to_recordset(webhook.retired_secrets || jsonb_build_object('secret', webhook.secret))
        retired (secret text, until timestamptz)
      where overlap_seconds > 0 and coalesce(until > now(), true) order by retired.until desc nulls first limit 5
    ) kept)
  where id = target
  returning breakwater.webhook_json(webhook) || jsonb_build_object('secret', secret)
$$;
