-- Tells webhooks of an order as it is now, with the refund that the event is about, if any.
create or replace function breakwater.emit_order_event(type text, paid breakwater.orders, refund json default null)
returns void language plpgsql as $$
begin
  if not paid.rehearsal and breakwater.wants_event(type) then
    perform breakwater.emit_event(type, case when refund is null then breakwater.order_json(paid.id)
      else (breakwater.order_json(paid.id)::jsonb || jsonb_build_object('refund', refund))::json end, paid.shopper_id);
  end if;
end $$;
