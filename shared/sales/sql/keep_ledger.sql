create or replace function breakwater.keep_ledger() returns trigger language plpgsql as $$
begin
  if tg_op = 'DELETE' and not exists (select from breakwater.sales where id = old.sale_id) then
    return old;
  elsif tg_op = 'UPDATE' and to_jsonb(new) = to_jsonb(old) || '{"reason": null}' then
    -- Erasing a shopper clears the reasons of their refunds.
    return new;
  end if;
  raise restrict_violation using message = 'The stock ledger is append-only while its sale exists.';
end $$;
