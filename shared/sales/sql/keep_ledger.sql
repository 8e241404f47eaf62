create or replace function breakwater.keep_ledger() returns trigger language plpgsql as $$
begin
  if tg_op = 'DELETE' and not exists (select from breakwater.sales where id = old.sale_id) then
    return old;
  end if;
  raise restrict_violation using message = 'The stock ledger is append-only while its sale exists.';
end $$;
