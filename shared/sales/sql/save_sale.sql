-- Creates a sale, or gives it new terms.
create or replace function breakwater.save_sale(target text, terms jsonb) returns json language plpgsql as $$
declare
  wanted breakwater.sales := jsonb_populate_record(null::breakwater.sales, jsonb_build_object(
    'title', terms -> 'title', 'visible_at', terms -> 'visibleAt', 'starts_at', terms -> 'startsAt', 'ends_at', terms -> 'endsAt',
    'rehearsal', terms -> 'rehearsal', 'currency', terms -> 'currency', 'limit_per_shopper', terms -> 'limitPerShopper',
    'hold_seconds', terms -> 'holdSeconds', 'extension_seconds', terms -> 'extensionSeconds',
    'max_abandoned_holds', terms -> 'maxAbandonedHolds'));
  sale breakwater.sales := breakwater.lock_sale(target);
  is_new boolean := sale.id is null;
  detail text := case when not is_new then breakwater.unsafe_edit(sale, terms) end;
begin
  if detail is not null then
    return json_build_object('outcome', 'unsafe_edit', 'detail', detail);
  end if;
  -- An item that is already on sale may stay after its product has gone.
  select format('Item "%s" names variant "%s" of product "%s", which the catalogue does not have.', id, variant_id, product_id)
  into detail from breakwater.items_in(terms)
  where title is null and not wanted.rehearsal
    and (id, product_id, variant_id) not in (select id, product_id, variant_id from breakwater.sale_items where sale_id = target)
  order by place limit 1;
  if found then
    return json_build_object('outcome', 'unknown_product', 'detail', detail);
  end if;

  insert into breakwater.sales (id, title, visible_at, starts_at, ends_at, rehearsal, currency,
    limit_per_shopper, hold_seconds, extension_seconds, max_abandoned_holds)
  values (target, wanted.title, wanted.visible_at, wanted.starts_at, wanted.ends_at, wanted.rehearsal, wanted.currency,
    wanted.limit_per_shopper, wanted.hold_seconds, wanted.extension_seconds, wanted.max_abandoned_holds)
  on conflict (id) do update set
    (title, visible_at, starts_at, ends_at, currency, limit_per_shopper, hold_seconds, extension_seconds, max_abandoned_holds)
    = (wanted.title, wanted.visible_at, wanted.starts_at, wanted.ends_at, wanted.currency,
      wanted.limit_per_shopper, wanted.hold_seconds, wanted.extension_seconds, wanted.max_abandoned_holds)
    where not is_new
  returning * into sale;
  if not found then
    -- Another call created it meanwhile, which makes this one an edit.
    return breakwater.save_sale(target, terms);
  end if;
  perform breakwater.save_items(target, terms);
  return json_build_object('outcome', case when is_new then 'created' else 'saved' end, 'sale', breakwater.sale_json(sale));
end $$;
